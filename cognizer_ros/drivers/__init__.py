"""One small module per kind of source."""
