"""Where a command's result goes: to standard output, or into place once it is whole."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from cognizer_ros.core.errors import InputError


def print_result(text: str) -> None:
    print(text, flush=True)


def deliver(write: Callable[[BinaryIO], None], path: Path | None, *, sparing: Path) -> None:
    """`sparing` is the ledger, which a slip must not replace, nor the files beside it."""
    try:
        if path and str(path.resolve()).startswith(str(sparing.resolve())):
            raise InputError(f"{path} belongs to the ledger. Choose another file.")
        if path is None or str(path) == "-":
            with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as file:
                write(file)
        elif path.exists() and not path.is_file():  # a device or a pipe is not to be replaced
            with path.open("wb") as file:
                write(file)
        else:
            _replace(write, path.resolve())
    except OSError as error:
        raise InputError(
            f"{path or 'standard output'}: cannot be written: {error.strerror}."
        ) from None


def _replace(write: Callable[[BinaryIO], None], path: Path) -> None:
    with TemporaryDirectory(prefix=".cognizer-", dir=path.parent) as folder:
        with (draft := Path(folder) / path.name).open("wb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
