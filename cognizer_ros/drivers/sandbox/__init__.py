"""`driver: sandbox`: evidence from executing a check script."""
