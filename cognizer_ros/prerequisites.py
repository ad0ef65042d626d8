"""Says what to install, where ROS's own Python lacks a package or has one that is too old."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cognizer_ros.core.errors import CognizerError

_FROM_PIP = {"pydantic": "pydantic>=2.6,<3", "rosbags": "rosbags>=0.11,<0.12"}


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
