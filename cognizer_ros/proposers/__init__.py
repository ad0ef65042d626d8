"""Sources of backbones. What they say is an obligation, never evidence."""
