"""An instrument's profile, and a rig's device that is made from one."""

from pathlib import Path
from typing import Any

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.drivers.registry import device_schema
from cognizer_ros.files.device_schema import DeviceSection, parse_range
from cognizer_ros.files.document import Document, Location
from cognizer_ros.files.schema import validate
from cognizer_ros.files.shipped import shipped

Keys = dict[str, Any]
_SECTIONS = ("observe", "act")
_REMARKS = ("instrument", "sources", "tried", "source")
_DEEPEST = 8


def shipped_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("hardware/instruments").glob("*.yaml"))}


def read_profile(path: Path, depth: int = 0) -> tuple[Keys, DeviceSection]:
    """Its keys as a device's, over those of the profile that it names in turn."""
    document = Document.load(path)
    keys = _without_remarks(_map(document, (), document.data))
    for section in _SECTIONS:
        entries = _map(document, (section,), keys.get(section, {}))
        keys[section] = {
            name: _without_remarks(_map(document, (section, name), entry))
            for name, entry in entries.items()
        }
    if "profile" in keys:
        if depth == _DEEPEST:
            raise document.error(("profile",), "it is its own profile. Remove that.")
        base, _ = read_profile(_locate(document, ("profile",), keys.pop("profile")), depth + 1)
        for section in _SECTIONS:
            own = {name: base[section].get(name, {}) | e for name, e in keys[section].items()}
            keys[section] = base[section] | own
        keys = base | keys
    with document.at(("driver",), "the profile"):
        schema = device_schema(keys.get("driver"))
    unplugged = {"port": "none"} if "port" in schema.model_fields else {}
    return keys, validate(document, schema, unplugged | keys)


def with_profile(document: Document, device: str, written: Keys) -> Keys:
    """What the rig leaves unnamed is called DEVICE_NAME. A shared name would make two
    instruments pass for channels of one quantity."""
    at = ("devices", device)
    if "profile" not in written:
        return written
    profile, checked = read_profile(_locate(document, (*at, "profile"), written["profile"]))
    keys = profile | {key: value for key, value in written.items() if key != "profile"}
    if keys["driver"] != profile["driver"]:
        message = f"its profile needs 'driver: {profile['driver']}'. Remove this line."
        raise document.error((*at, "driver"), message)
    chosen = {
        section: _chosen(
            document,
            (*at, section),
            written.get(section, _all(device, profile[section])),
            profile[section],
        )
        for section in _SECTIONS
    }
    controls = {origin: name for name, (origin, _) in chosen["act"].items()}
    keys |= {"observe": {}, "act": {}}
    for name, (origin, own) in chosen["act"].items():
        if origin and controls[origin] != name:
            message = f"'{name}' and '{controls[origin]}' are both its '{origin}'. Keep one."
            raise document.error((*at, "act", name), message)
        keys["act"][name] = profile["act"].get(origin, {}) | own
        if origin and "range" in own:
            with document.at((*at, "act", name, "range"), f"control '{name}'"):
                _require_within(own["range"], checked.act[origin].range, checked.act[origin].unit)
    for name, (origin, own) in chosen["observe"].items():
        keys["observe"][name] = entry = (base := profile["observe"].get(origin, {})) | own
        via = {}
        for control, value in base.get("via", {}).items():
            via[router := controls.get(control, f"{device}_{control}")] = value
            keys["act"].setdefault(router, profile["act"].get(control))
        if via:
            entry["via"] = via | _map(document, (*at, "observe", name, "via"), own.get("via", {}))
    return keys


def _all(device: str, offered: Keys) -> Keys:
    return {f"{device}_{name}": name for name in offered}


def _chosen(
    document: Document, at: Location, entries: Any, offered: Keys
) -> dict[str, tuple[str, Keys]]:
    """By its name in the rig: its name in the profile, if it has one, and the rig's own keys."""
    chosen = {}
    for name, entry in _map(document, at, entries).items():
        is_name = entry is None or isinstance(entry, str)
        own = {"from": entry or name} if is_name else dict(_map(document, (*at, name), entry))
        origin = own.pop("from", name if name in offered else "")
        if origin != "" and not (isinstance(origin, str) and origin in offered):
            message = f"its profile has no '{origin}' under '{at[-1]}'."
            raise document.error((*at, name), f"{message} {suggest(str(origin), offered)}")
        chosen[name] = origin, own
    return chosen


def _require_within(ends: Any, most: tuple[str, str] | None, unit: str) -> None:
    if most and isinstance(ends, list) and [*map(type, ends)] == [str, str]:
        (low, high), (least, greatest) = (
            parse_range((ends[0], ends[1]), unit),
            parse_range(most, unit),
        )
        if low < least or high > greatest:
            raise InputError(f"the instrument goes from {most[0]} to {most[1]}. Stay within that.")


def _locate(document: Document, at: Location, name: Any) -> Path:
    if not isinstance(name, str) or not name.isprintable():
        raise document.error(at, "'profile' should be one name, or the path of a file.")
    if "/" in name or name.lower().endswith((".yaml", ".yml")):
        return Path(document.name).parent / name
    if name.lower() not in (known := shipped_profiles()):
        raise document.error(at, f"unknown profile '{name}'. {suggest(name, known)}")
    return known[name.lower()]


def _map(document: Document, at: Location, data: Any) -> Keys:
    if not isinstance(data, dict):
        subject = repr(at[-1]) if at else "the file"
        raise document.error(at, f"{subject} should be a map of 'name: value'.")
    return data


def _without_remarks(keys: Keys) -> Keys:
    return {key: value for key, value in keys.items() if key not in _REMARKS}
