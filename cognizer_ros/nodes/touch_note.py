"""A note on disk of the controls that a device process has moved, for the rig's next start.

A note is locked for as long as its guardian or a worker lives. Its lines are JSON: a header; the
controls moved under the present leases, overwritten in place; and, appended and synced whenever
they grow, all that were ever moved. The second line outlasts any kill, but may be stale after the
machine has gone down, and then the last counts. So only a control's first move waits for the disk.
"""

import fcntl
import json
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cognizer_ros.drivers.base import RefusedError

Marks = Mapping[str, Sequence[str]]
"""By control. Two controls of one name that share a mark are the same piece of hardware."""
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def notes_folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(state) / "cognizer/touched"


@dataclass(frozen=True)
class _Content:
    key: bytes
    marks: Marks
    ever: list[str]
    left: list[str]

    @classmethod
    def parse(cls, data: bytes) -> "_Content":
        first, second, *rest = data.split(b"\n")[:-1]
        header = json.loads(first)
        ever: list[str] = []
        for line in rest:
            with suppress(ValueError):  # it was torn, so its move was never made
                ever = json.loads(line)
        left = json.loads(second) if header["boot"] == _BOOT_ID.read_text() else ever
        return cls(bytes.fromhex(header["key"]), header["marks"], ever, left)

    def among(self, marks: Marks, controls: Iterable[str]) -> list[str]:
        return [name for name in controls if {*self.marks[name]} & {*marks.get(name, ())}]


class TouchNote:
    def __init__(self, folder: Path, marks: Marks) -> None:
        self.key = os.urandom(8)
        """By which the goals that its workers sent are known."""
        self._folder, self._marks = folder, marks
        self._path = folder / f"{self.key.hex()}.jsonl"
        self._file: int | None = None
        self._problem = ""
        self._lock = threading.Lock()
        self._present: list[str] = []
        self._ever: list[str] = []
        self._present_at = 0
        self._width = len(json.dumps([*marks]))

    def open(self) -> list[str]:
        """Take over what dead processes left of this rig, and return it in the order set."""
        left: list[str] = []
        if not self._marks:
            return left
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._opened_folder() as folder:
                fcntl.flock(folder, fcntl.LOCK_EX)
                orphans = self._orphans()
                for content, controls in orphans.values():
                    self.key, left = content.key, _then(left, controls)
                self._create(left)
                for path, (content, controls) in orphans.items():
                    if rest := [name for name in content.left if name not in controls]:
                        (other := TouchNote(self._folder, content.marks)).key = content.key
                        other._create(rest)
                        other.close()
                    path.unlink()
        except OSError as error:
            self._problem = error.strerror or str(error)
        return left

    def resume(self) -> None:
        """Catch up with what an earlier worker wrote."""
        if self._file is not None:
            content = _Content.parse(os.pread(self._file, os.fstat(self._file).st_size, 0))
            self._present, self._ever = content.left, content.ever

    def add(self, controls: Sequence[str]) -> None:
        """`controls` are in the order set. Raises `RefusedError` unless they are on record."""
        try:
            if self._file is None:
                raise OSError(0, self._problem)
            self._add(controls)
        except OSError as error:
            raise RefusedError(
                f"nothing is moved that could not be made safe after a crash, and {self._folder} "
                f"cannot be written: {error.strerror}. XDG_STATE_HOME chooses another place."
            ) from None

    def remove(self, controls: Iterable[str]) -> None:
        with self._lock, suppress(OSError):  # at worst, they are made safe once more
            safe = {*controls}
            self._overwrite([name for name in self._present if name not in safe])

    def close(self) -> None:
        """Its file stays only if it names something."""
        if self._file is not None:
            with suppress(OSError, ValueError):
                self.resume()
                if not self._present:
                    self._path.unlink()
            os.close(self._file)
            self._file = None

    def _orphans(self) -> dict[Path, tuple[_Content, list[str]]]:
        """The notes of dead processes, each with its controls that are ours to make safe."""
        dead: dict[Path, _Content] = {}
        for path in self._folder.glob("*.jsonl"):
            with suppress(OSError, ValueError, LookupError), path.open("rb") as file:
                content = _Content.parse(file.read())
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    if content.among(self._marks, content.left):
                        return {}  # another run is at work on this bench
                else:
                    dead[path] = content
        orphans = {}
        ours = {mark for marks in self._marks.values() for mark in marks}
        for path, content in dead.items():
            if not content.left:
                path.unlink(missing_ok=True)
            elif controls := content.among(self._marks, content.left):
                orphans[path] = content, controls
            elif any(ours.intersection(content.marks[name]) for name in content.left):
                print(
                    f"An earlier run left {', '.join(content.left)} set, which this rig does not "
                    f"have. Make that safe, and delete {path}.",
                    file=sys.stderr,
                )
        return orphans

    def _create(self, left: Sequence[str]) -> None:
        header = {"boot": _BOOT_ID.read_text(), "key": self.key.hex(), "marks": self._marks}
        first = json.dumps(header) + "\n"
        self._path.write_text(first + "[]".ljust(self._width) + "\n")
        self._file, self._present_at = os.open(self._path, os.O_RDWR), len(first)
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._add(left)

    def _add(self, controls: Sequence[str]) -> None:
        assert self._file is not None
        with self._lock:
            present = _then(self._present, controls)
            if len(ever := _then(self._ever, present)) > len(self._ever):
                self._write(f"\n{json.dumps(ever)}\n", os.fstat(self._file).st_size)
                os.fdatasync(self._file)
                if not self._ever:
                    with self._opened_folder() as folder:
                        os.fsync(folder)
                self._ever = ever
            self._overwrite(present)

    def _overwrite(self, present: list[str]) -> None:
        if present != self._present:
            self._write(json.dumps(present).ljust(self._width), self._present_at)
            self._present = present

    def _write(self, text: str, at: int) -> None:
        assert self._file is not None
        data = text.encode()
        while data:  # a full disk first cuts a write short, and only then fails one
            written = os.pwrite(self._file, data, at)
            data, at = data[written:], at + written

    @contextmanager
    def _opened_folder(self) -> Iterator[int]:
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            yield folder
        finally:
            os.close(folder)


def _then(earlier: Iterable[str], later: Sequence[str]) -> list[str]:
    again = {*later}
    return [*(name for name in earlier if name not in again), *later]
