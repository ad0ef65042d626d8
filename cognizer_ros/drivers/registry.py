"""Finds the schema of a driver by the name that a rig gives it."""

from importlib.metadata import entry_points

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.drivers.agent.schema import AgentSection
from cognizer_ros.drivers.camera_schema import CameraSection
from cognizer_ros.drivers.modbus.schema import ModbusSection
from cognizer_ros.drivers.person.schema import PersonSection
from cognizer_ros.drivers.ros.schema import RosSection
from cognizer_ros.drivers.sandbox.schema import SandboxSection
from cognizer_ros.drivers.serial.schema import SerialSection
from cognizer_ros.drivers.stored.schema import StoreSection
from cognizer_ros.files.device_schema import DeviceSection

ENTRY_POINT_GROUP = "cognizer_ros.drivers"
# Not entry points themselves, because a colcon build installs none.
_BUILT_IN: dict[str, type[DeviceSection]] = {
    "serial": SerialSection,
    "modbus": ModbusSection,
    "person": PersonSection,
    "ros": RosSection,
    "camera": CameraSection,
    "store": StoreSection,
    "sandbox": SandboxSection,
    "agent": AgentSection,
}


def driver_names() -> list[str]:
    return [*dict.fromkeys((*_BUILT_IN, *entry_points(group=ENTRY_POINT_GROUP).names))]


def device_schema(driver: object) -> type[DeviceSection]:
    if not isinstance(driver, str):
        raise InputError(f"has no 'driver'. {suggest('', _BUILT_IN)}")
    if driver in _BUILT_IN:
        return _BUILT_IN[driver]
    plugins = {plugin.name: plugin for plugin in entry_points(group=ENTRY_POINT_GROUP)}
    if driver not in plugins:
        raise InputError(f"unknown driver '{driver}'. {suggest(driver, driver_names())}")
    schema: type[DeviceSection] = plugins[driver].load()
    return schema
