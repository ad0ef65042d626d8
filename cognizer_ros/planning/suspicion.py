"""How suspect a quantity is in one state, from how it has fared in all of them.

A failure is met in whichever state was looked at first, so that state's record alone misleads.
What a state is worth is told by the faults that it showed, against those that it let by.
"""

from collections import defaultdict

from cognizer_ros.core.settings import State, show_settings
from cognizer_ros.planning.experience import Experience, split_case

_SHOWS = 0.9
"""The chance that a fault shows in a state with no record. Hopeful, so that it gets one."""
_SHOWS_AFTER_A_PASS = 0.15
"""The same for a fault that has stayed hidden once, and so probably has a state of its own."""
_ANY = ""
_WEIGHT_OF_THE_STATE = 3.0
"""In faults of one quantity, what the record of all quantities in that state counts for."""
_TELLING_LOOKS = 3
"""Further ones hardly change the order, and would make a long sweep slow to plan."""


class Suspicion:
    def __init__(self, experience: Experience) -> None:
        self._faults = defaultdict[str, float](float)
        self._shown = defaultdict[tuple[str, str], float](float)
        """By quantity, or `_ANY`, and settings. So is the next."""
        self._missed = defaultdict[tuple[str, str], float](float)
        self._looks: dict[str, list[str]] = {}
        """By quantity, the settings at which this run has read it."""
        for cases in experience.failures.values():
            for case, (count, _) in cases.items():
                quantity, settings = split_case(case)
                self._faults[quantity] += count
                self._shown[quantity, settings] += count
                self._shown[_ANY, settings] += count
        for case, count in experience.missed.items():
            quantity, settings = split_case(case)
            self._missed[quantity, settings] += count
            self._missed[_ANY, settings] += count

    def is_unseen_suspect(self, quantity: str) -> bool:
        return quantity in self._faults and quantity not in self._looks

    def looked_at(self, quantity: str, state: State) -> bool:
        """True if that changes its odds in other states."""
        if not self._faults or len(looks := self._looks.setdefault(quantity, [])) >= _TELLING_LOOKS:
            return False
        if is_new := (settings := show_settings(state.settings)) not in looks:
            looks.append(settings)
        return is_new

    def failures(self, quantity: str, state: State, prior: float) -> float:
        """How many of the runs on record would fail here, after passing where this one has."""
        if not self._faults:
            return prior
        settings = show_settings(state.settings)
        elsewhere = [look for look in self._looks.get(quantity, ()) if look != settings]
        count = prior + self._faults.get(quantity, 0.0)
        for look in elsewhere:
            count *= 1 - self._shows(quantity, look, _SHOWS)
        return count * self._shows(quantity, settings, _SHOWS_AFTER_A_PASS if elsewhere else _SHOWS)

    def _shows(self, quantity: str, settings: str, chance: float) -> float:
        for key, weight in (((_ANY, settings), 1.0), ((quantity, settings), _WEIGHT_OF_THE_STATE)):
            shown, missed = self._shown.get(key, 0.0), self._missed.get(key, 0.0)
            chance = (shown + weight * chance) / (shown + missed + weight)
        return chance
