"""Each command's options and help. It imports its work on demand, so `--help` is quick."""
