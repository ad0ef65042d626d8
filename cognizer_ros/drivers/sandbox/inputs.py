"""The files of a check. It sees copies, so that it can void itself but not harm the originals."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cognizer_ros.drivers.base import RefusedError, UnreachableError

_MOST_BYTES = 100_000_000


class ChangedError(RefusedError):
    """The check is void."""


class Inputs:
    def __init__(self, paths: Sequence[Path]) -> None:
        paths = [*dict.fromkeys(Path(os.path.normpath(path)) for path in paths)]
        top = os.path.commonpath([path.parent for path in paths])
        self.paths = {path.relative_to(top): path for path in paths}
        """By their places in the sandbox."""
        self.first = next(iter(self.paths))
        self._hashes: dict[Path, str] = {}

    def seal(self) -> str:
        """Hash them as a run begins, and say what they are."""
        try:
            self._hashes = {name: _hash(_content(path)) for name, path in self.paths.items()}
        except RefusedError as error:
            raise UnreachableError(str(error)) from None
        return f"SHA-256 of {', '.join(f'{name} {h}' for name, h in self._hashes.items())}"

    def content(self, name: Path, path: Path | None = None) -> bytes:
        if _hash(content := _content(path or self.paths[name])) != self._hashes[name]:
            raise ChangedError(f"void, since {name.name} changed during the run")
        return content

    @contextmanager
    def copies(self) -> Iterator[dict[Path, Path]]:
        """However the work on them ends, a change voids it."""
        with tempfile.TemporaryDirectory(prefix="cognizer-check-") as folder:
            copies = {name: Path(folder, str(number)) for number, name in enumerate(self.paths)}
            for name, copy in copies.items():
                copy.write_bytes(self.content(name))
                copy.chmod(0o700)
            try:
                yield copies
            finally:
                for name, copy in copies.items():
                    self.content(name, copy)
                    self.content(name)


def _content(path: Path) -> bytes:
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise RefusedError(f"{path} is missing, or no file of at most 100 MB")
        return path.read_bytes()
    except OSError as error:
        raise RefusedError(f"{path} cannot be read: {error.strerror}") from None


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
