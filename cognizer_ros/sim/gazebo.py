"""The ROS half of the bridge. Gazebo's Python is not ours, so its half is another process."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree

from cognizer_ros.core.errors import DeviceError
from cognizer_ros.sim.rover_topics import RoverTopics

_OURS_ALONE = ("LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV")


def gazebo_prefix() -> Path:
    prefix = Path(os.environ.get("COGNIZER_GAZEBO") or Path(sys.prefix, "gazebo")).absolute()
    if not (prefix / "bin/gz").exists():
        raise DeviceError(
            f"there is no Gazebo in {prefix}. Run `make gazebo` in a clone, and set "
            "COGNIZER_GAZEBO to the folder that it names."
        )
    return prefix


def gazebo_environment() -> dict[str, str]:
    """As if its conda environment were active. On this machine only, and apart from others."""
    prefix = gazebo_prefix()
    inherited = {name: value for name, value in os.environ.items() if name not in _OURS_ALONE}
    return {
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"cognizer_{uuid.uuid4().hex[:8]}",
        **inherited,
        "CONDA_PREFIX": str(prefix),
        "OGRE2_RESOURCE_PATH": str(prefix / "lib/OGRE-Next"),
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', '')}",
    }


class GazeboBridge:
    def __init__(self, scene: Element, topics: RoverTopics) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="cognizer-gazebo-")
        world, self._log = (Path(self._folder.name, name) for name in ("world.sdf", "log"))
        ElementTree(scene).write(world)
        has_lidar = scene.find(".//sensor[@name='lidar']") is not None
        self._awaited = {"clock", "battery", "image", "odometry", "bumper", *["scan"] * has_lidar}
        relay = Path(__file__).with_name("gazebo_relay.py")
        with self._log.open("wb") as log:
            self._relay = subprocess.Popen(
                [gazebo_prefix() / "bin/python", "-I", relay, world],
                env=gazebo_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        self._reader = threading.Thread(target=self._forward, args=(topics,), daemon=True)
        self._reader.start()

    def is_ready(self) -> bool:
        """Whether each sensor has spoken. Raises `DeviceError` once Gazebo has ended."""
        if not self._reader.is_alive():
            raise DeviceError(f"Gazebo has ended. {self.last_words()}")
        return not self._awaited

    def last_words(self) -> str:
        return "Its log ends:\n" + self._log.read_text(errors="replace")[-2000:]

    def drive(self, speed: float, turn: float) -> None:
        assert self._relay.stdin
        with suppress(OSError, ValueError):  # it has ended
            self._relay.stdin.write(f"{speed} {turn}\n".encode())
            self._relay.stdin.flush()

    def close(self) -> None:
        assert self._relay.stdin
        with suppress(OSError):
            self._relay.stdin.close()
        self._relay.wait()
        self._reader.join()
        self._folder.cleanup()

    def _forward(self, topics: RoverTopics) -> None:
        assert self._relay.stdout
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                call, *arguments = pickle.load(self._relay.stdout)
                getattr(topics, call)(*arguments)
                self._awaited.discard(call)
