"""Checks that this Python and its environment can run Cognizer, and says what to change if not.

ROS's own libraries end the process or hang where they cannot start, so this comes before them.
"""

import ctypes
import os
import re
import resource
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cognizer_ros.core.errors import CognizerError

_FROM_PIP = {"pydantic": "pydantic>=2.6,<3", "rosbags": "rosbags>=0.11,<0.12"}
_HIGHEST_DOMAIN = 232
_LEAST_MEMORY = 2**30
_MEMORY_LIMITS = {resource.RLIMIT_AS: "ulimit -v", resource.RLIMIT_DATA: "ulimit -d"}
_M_ARENA_MAX = -8


@contextmanager
def explaining_imports() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        package = (error.name or "").partition(".")[0].removesuffix("_core")
        if package not in _FROM_PIP:
            raise
        raise CognizerError(_advice(package)) from None


def _advice(package: str) -> str:
    from importlib.metadata import distributions

    found = next((f"{package} {each.version}" for each in distributions(name=package)), "none")
    command = shlex.join([sys.executable, "-m", "pip", "install", _FROM_PIP[package]])
    if sys.prefix == sys.base_prefix:  # into the user's home, which leaves the system's as it is
        command = f"PIP_BREAK_SYSTEM_PACKAGES=1 {command} --user"
    return f"Cognizer needs {_FROM_PIP[package]}, and this Python has {found}. Run:\n  {command}"


def require_usable_ros() -> None:
    """Raise a `CognizerError` if nodes could not be started. Call it before ROS is loaded."""
    require_valid_domain()
    require_loadable_ros()


def require_valid_domain() -> None:
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip()
    if domain and not (re.fullmatch(r"\+?[0-9]{1,9}", domain) and int(domain) <= _HIGHEST_DOMAIN):
        raise CognizerError(
            f"ROS_DOMAIN_ID is '{domain}'. Set it to a number from 0 to {_HIGHEST_DOMAIN}."
        )


def require_loadable_ros() -> None:
    require_memory()
    if not (middleware := os.environ.get("RMW_IMPLEMENTATION")) or "rclpy" in sys.modules:
        return
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    if any(os.access(Path(folder, f"lib{middleware}.so"), os.R_OK) for folder in folders):
        return
    import subprocess

    # It may be somewhere else, and only loading ROS can tell.
    trial = subprocess.run([sys.executable, "-c", "import rclpy.node"], capture_output=True)
    if trial.returncode:
        raise CognizerError(
            f"RMW_IMPLEMENTATION is '{middleware}', which this ROS cannot load. "
            "Install that middleware, or unset the variable."
        )


def require_memory() -> None:
    """Raise a `CognizerError` under a limit at which NumPy spins for ever as it loads."""
    if (limit := _memory_limit()) and limit[0] < _LEAST_MEMORY:
        raise CognizerError(f"Cognizer needs at least {_LEAST_MEMORY >> 20} MiB.{memory_advice()}")


def memory_advice() -> str:
    """Return a sentence to append to an error that a limit on memory may have caused."""
    if not (limit := _memory_limit()):
        return ""
    return f" This process may map only {limit[0] >> 20} MiB. Raise that with `{limit[1]}`."


def economise_memory() -> None:
    """Under a limit, keep what this process and its children map from growing with the cores."""
    if _memory_limit():
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("MALLOC_ARENA_MAX", "1")
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_ARENA_MAX, 1)


def _memory_limit() -> tuple[int, str] | None:
    """Return the tightest limit in bytes, with the command that sets it."""
    limits = ((resource.getrlimit(kind)[0], command) for kind, command in _MEMORY_LIMITS.items())
    return min((each for each in limits if each[0] != resource.RLIM_INFINITY), default=None)
