"""How far our own nodes can be reached: from this machine alone, unless the user says otherwise."""

import os

from cognizer_ros.files.shipped import shipped

NETWORK = "COGNIZER_NETWORK"
DISCOVERY_RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"
_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE"


def is_networked() -> bool:
    """Only if the user says so. ROS's own range is no such word: `setup.bash` sets it to SUBNET."""
    return os.environ.get(NETWORK) == "1"


def discovery_s() -> float:
    """How long a node may take to be found. Lost packets slow that by whole seconds."""
    return 20.0 if is_networked() else 8.0


def join_network() -> None:
    """For this process, and those that it starts."""
    os.environ[NETWORK] = "1"


def announce_often() -> None:
    """For a process of ours that stays up, so that each new client finds it without a wait."""
    os.environ.update(_profile("fastdds-network" if is_networked() else "fastdds"))


def discovery_defaults() -> dict[str, str]:
    """What ROS's environment must be for our own nodes."""
    if is_networked():
        return _profile("fastdds-network")
    reach = "OFF" if os.environ.get(DISCOVERY_RANGE) == "OFF" else "LOCALHOST"
    return {DISCOVERY_RANGE: reach, "ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}


def _profile(name: str) -> dict[str, str]:
    chosen = _PROFILE in os.environ or "FASTRTPS_DEFAULT_PROFILES_FILE" in os.environ
    return {} if chosen else {_PROFILE: str(shipped(f"config/{name}.xml"))}
