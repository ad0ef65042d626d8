"""Runs one command under bubblewrap: no network, only the given files, and within limits."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from cognizer_ros.core.text import printable
from cognizer_ros.drivers.base import Deadline, RefusedError, SteadyClock, UnreachableError

WORK = Path("/work")
PYTHON = (os.path.realpath(sys.executable), "-B", "-E", "-s", "-X", "utf8")
_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_PROCESSES = 128
_NOBODY = "65534"


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: int
    output: int


def require_sandbox() -> None:
    """There is no running without one."""
    for tool, package in (("bwrap", "bubblewrap"), ("prlimit", "util-linux")):
        if not shutil.which(tool):
            raise UnreachableError(f"nothing is run without a sandbox. Install {package}.")
    limits = Limits(10.0, 10**9, 10**6)
    try:
        execute([*PYTHON, "-c", ""], {}, limits, Deadline(SteadyClock()))
    except RefusedError as error:
        raise UnreachableError(
            f"nothing is run without a sandbox, and bubblewrap cannot make one: {error}"
        ) from None


def execute(
    command: Sequence[str], files: Mapping[Path, Path], limits: Limits, deadline: Deadline
) -> bytes:
    """Its standard output, if it ends well. `files` has the place in `WORK` of each file."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                [*_bubblewrap(files, limits), *_prlimit(limits), *command],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=errors,
                env={"PATH": os.environ.get("PATH", os.defpath)},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise RefusedError(f"it could not be started: {error}") from None
        try:
            status = _wait(process, limits.seconds, deadline)
        finally:
            process.kill()  # and its namespace goes with it
            process.wait()
        printed, complaints = (os.pread(each.fileno(), limits.output, 0) for each in (out, errors))
    raw = printed + complaints
    if status is None:
        raise RefusedError(f"it did not end within {limits.seconds:g} s", raw)
    if max(len(printed), len(complaints)) >= limits.output:
        raise RefusedError(f"it reached the limit of {limits.output:,} bytes of output", raw)
    if status:
        last = complaints.decode(errors="replace").strip().rpartition("\n")[2][:200]
        said = printable(last, "?")
        raise RefusedError(f"it ended with status {status}{f': {said}' * bool(said)}", raw)
    return printed


def last_json(printed: bytes) -> object:
    """What its last line holds, or `None`."""
    try:
        return json.loads(printed.strip().rpartition(b"\n")[2])
    except (ValueError, RecursionError):
        return None


def _wait(process: "subprocess.Popen[bytes]", seconds: float, deadline: Deadline) -> int | None:
    give_up_at = time.monotonic() + seconds
    while (status := process.poll()) is None and time.monotonic() < give_up_at:
        deadline.sleep(0.002)
    return status


def _bubblewrap(files: Mapping[Path, Path], limits: Limits) -> list[str]:
    python = os.path.realpath(sys.base_prefix)
    shared = (*_SYSTEM, *(f"{python}/{part}" for part in ("bin", "lib", "lib64")))
    return [
        *("bwrap", "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
        *("--cap-drop", "ALL", "--uid", _NOBODY, "--gid", _NOBODY, "--clearenv"),
        *("--setenv", "PATH", "/usr/bin:/bin", "--setenv", "LANG", "C.UTF-8"),
        *("--size", str(limits.memory), "--tmpfs", "/tmp"),
        *("--size", str(limits.memory), "--tmpfs", str(WORK)),
        *(word for path in shared for word in ("--ro-bind-try", path, path)),
        *(word for name, path in files.items() for word in ("--bind", str(path), str(WORK / name))),
        *("--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", str(WORK), "--"),
    ]


def _prlimit(limits: Limits) -> list[str]:
    """Inside, so that processes are counted in its own user namespace."""
    sizes = (f"--as={limits.memory}", f"--fsize={limits.output}")
    return ["prlimit", *sizes, f"--nproc={_PROCESSES}", "--core=0", "--"]
