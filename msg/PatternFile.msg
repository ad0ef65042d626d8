# A file of the user's own patterns.
string name  # for error messages
string text
