"""Where the `config/` and `hardware/` folders are installed."""

from importlib.util import find_spec
from pathlib import Path

from cognizer_ros.core.errors import CognizerError


def shipped(name: str) -> Path:
    # They share a prefix with the generated messages under pip and colcon alike. The ament index
    # would not do, since nothing sets AMENT_PREFIX_PATH after a pip install.
    messages = find_spec("cognizer_ros.msg")
    for folder in Path(messages.origin).parents if messages and messages.origin else ():
        if (path := folder / "share/cognizer_ros" / name).exists():
            return path
    raise CognizerError(f"{name} is not installed. Install the package with pip or colcon.")
