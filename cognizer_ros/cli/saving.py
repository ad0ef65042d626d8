"""A file that a command drafts for the user to edit, which must replace none."""

from pathlib import Path

from cognizer_ros.core.errors import InputError


def require_new(path: Path | None, option: str) -> None:
    """Before the work, so that none is wasted."""
    if path and (path.exists() or not path.absolute().parent.is_dir()):
        raise InputError(f"{path} exists, or its folder does not. Choose another {option}.")


def save_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
