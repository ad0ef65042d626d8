"""`driver: store`: facts from SQLite, CSV or YAML."""
