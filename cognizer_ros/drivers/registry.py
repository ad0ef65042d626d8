"""Finds the schema of a driver by the name that a rig gives it."""

from importlib.metadata import entry_points
from pkgutil import resolve_name

from cognizer_ros.core.errors import InputError, require_known, suggest
from cognizer_ros.files.device_schema import DeviceSection

ENTRY_POINT_GROUP = "cognizer_ros.drivers"
# Not entry points themselves, because a colcon build installs none. Each is loaded when named.
_BUILT_IN = {
    "serial": "serial.schema:SerialSection",
    "modbus": "modbus.schema:ModbusSection",
    "person": "person.schema:PersonSection",
    "ros": "ros.schema:RosSection",
    "camera": "camera_schema:CameraSection",
    "store": "stored.schema:StoreSection",
    "sandbox": "sandbox.schema:SandboxSection",
    "agent": "agent.schema:AgentSection",
}


def driver_names() -> list[str]:
    return [*dict.fromkeys((*_BUILT_IN, *entry_points(group=ENTRY_POINT_GROUP).names))]


def device_schema(driver: object) -> type[DeviceSection]:
    if not isinstance(driver, str):
        raise InputError(f"has no 'driver'. {suggest('', _BUILT_IN)}")
    if driver in _BUILT_IN:
        built_in: type[DeviceSection] = resolve_name(f"{__package__}.{_BUILT_IN[driver]}")
        return built_in
    plugins = {plugin.name: plugin for plugin in entry_points(group=ENTRY_POINT_GROUP)}
    require_known("driver", driver, [*_BUILT_IN, *plugins])
    schema: type[DeviceSection] = plugins[driver].load()
    return schema
