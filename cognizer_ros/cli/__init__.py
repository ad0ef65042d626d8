"""The `cognizer` command."""
