"""Text from elsewhere, on its way to a terminal or a report."""


def printable(text: str, instead: str = "") -> str:
    """With `instead` in place of each control character, line ends included."""
    return "".join(c if c.isprintable() else instead for c in text)
