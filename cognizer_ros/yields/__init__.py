"""What many runs of one task say about a line: yield, causes and capability."""
