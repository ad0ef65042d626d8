"""Sums up how a channel is read, so that a kept reading does not outlive a change to the rig."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from cognizer_ros.core.settings import Settings
from cognizer_ros.files.device_schema import ActSection, DeviceSection
from cognizer_ros.files.schema import Section

_OF_A_QUANTITY = {"accuracy", "price", "keeps", "role", "group", "fed_by"}
_OF_A_CONTROL = {*ActSection.model_fields} - {"unit"}
"""These keys have no bearing on a value. Any other may, such as one that a plug-in adds."""


def definition(
    device: DeviceSection, quantity: str, via: Settings, controls: Mapping[str, ActSection]
) -> str:
    """Return a digest of the keys that decide what a channel's value means."""
    routes = {
        setting.control: [
            _keys(controls[setting.control], _OF_A_CONTROL),
            controls[setting.control].choices.get(setting.shown, setting.shown),
        ]
        for setting in via
    }
    keys = [
        _keys(device, {"observe", "act", *device.link_keys()}),
        _keys(device.observe[quantity], _OF_A_QUANTITY),
        routes,
    ]
    text = json.dumps(keys, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _keys(section: Section, left_out: set[str]) -> dict[str, Any]:
    """Leave out defaults too, so that a key added by a later version changes no digest."""
    return section.model_dump(exclude=left_out, exclude_defaults=True, warnings=False)


def _plain(value: object) -> object:
    return sorted(map(str, value)) if isinstance(value, set | frozenset) else str(value)
