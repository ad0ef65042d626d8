"""Language models: reaching one, and having it translate a question."""
