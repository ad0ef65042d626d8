"""A language model that tests code in the sandbox."""
