"""Text on its way to a terminal or a report."""

from collections.abc import Sequence


def printable(text: str, instead: str = "") -> str:
    """With `instead` in place of each control character, line ends included."""
    return text if text.isprintable() else "".join(c if c.isprintable() else instead for c in text)


def legible(text: str) -> str:
    """For a file: lines and tabs stay, and what would not show, or XML forbids, is marked."""
    if text.isprintable():
        return text
    lines = text.replace("\r\n", "\n")
    return "".join(c if c.isprintable() or c in "\n\t\xa0" else "\ufffd" for c in lines)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def one_line(text: str) -> str:
    return " ".join(printable(text, " ").split())


def encodable(text: str) -> str:
    """Without the lone surrogates that stand for a path's or an argument's stray bytes."""
    return text.encode(errors="replace").decode()


def listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + ", …" * (len(names) > most)
