"""Which of a rig's quantities and controls play the roles that a pattern looks for."""

import re
from collections.abc import Iterable

from cognizer_ros.core.devices import Channel, Control
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.si import parse_unit
from cognizer_ros.proposers.pattern import Use

_USUAL_NAMES = {
    "output": r"[vi]_?out|output_(voltage|current)|rail(_voltage)?",
    "input": r"[vi]_?in|input_(voltage|current)|supply_current",
    "supply": r"(supply|psu)_(voltage|volts)|v_?set",
    "current limit": r"(supply|psu)_(current_)?limit|i_?limit",
    "mode": r"(supply|psu)_mode",
    "load": r"(load|eload)_(current|power)",
    "battery": r"battery_voltage",
}
Player = Channel | Control


def name_of(player: Player) -> str:
    return player.quantity if isinstance(player, Channel) else player.name


def role_of(player: Player) -> str:
    """As the rig declares it, or else as its name suggests."""
    name = name_of(player).lower()
    usual = (role for role, names in _USUAL_NAMES.items() if re.fullmatch(names, name))
    return player.role or next(usual, name.replace("_", " "))


def named_roles(rig: Rig, controls: Iterable[str]) -> dict[str, str]:
    """Return each role that is declared or read from a usual name, by quantity or control."""
    players: list[Player] = [*rig.quantities.values(), *(rig.controls[n] for n in controls)]
    roles = ((name_of(player), role_of(player), player.role) for player in players)
    return {
        name: role for name, role, own in roles if own or role != name.lower().replace("_", " ")
    }


def has_unit(player: Player, unit: str) -> bool:
    return not player.choices and parse_unit(player.unit).dimension == parse_unit(unit).dimension


class Roles:
    def __init__(self, rig: Rig, controls: Iterable[str]) -> None:
        """Only what is measured plays a role, and only those `controls`."""
        self._players: dict[tuple[bool, str], list[Player]] = {}
        players: list[Player] = [rig.quantities[name] for name in rig.channels]
        for player in (*players, *(rig.controls[name] for name in controls)):
            key = isinstance(player, Control), role_of(player)
            self._players.setdefault(key, []).append(player)

    def find(self, use: Use, unit: str | None, group: str) -> Player | None:
        """The one that fits. Where several do, none: a pattern never guesses."""
        fitting = [
            player
            for player in self._players.get((use.is_control, use.role), ())
            if bool(player.choices) == use.takes_words
            and (unit is None or has_unit(player, unit))
            and (not group or player.group in (group, ""))
        ]
        for narrower in (lambda p: bool(group) and p.group == group, lambda p: bool(p.role)):
            fitting = [*filter(narrower, fitting)] or fitting
        return fitting[0] if len(fitting) == 1 else None
