"""A person as a source of evidence."""
