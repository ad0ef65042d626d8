"""Where a run's budget went, device by device."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from cognizer_ros.core.entries import Activity, Called, Phase
from cognizer_ros.core.report import Status
from cognizer_ros.core.revive import revive
from cognizer_ros.core.unit import ASK
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.reports.scale import Scale

_MOST_BARS, _MOST_SUBJECTS, _COSTLIEST = 400, 20, 6
_IDLE = "no call under way: holding, settling or planning"
_WITHOUT_DEVICE = {Activity.ASK: "a person", Activity.CONSULT: "the model"}


class Bar(NamedTuple):
    start: float
    width: float
    call: Called


@dataclass(frozen=True)
class Lane:
    name: str
    bars: list[Bar]
    calls: int
    busy_s: float


class Timeline:
    def __init__(self, dossier: Dossier) -> None:
        report = dossier.report
        calls = [revive(Called, row) for row in dossier.archive.rows("calls", dossier.id)]
        self.is_estimated = not calls
        calls = sorted(calls or _estimated(dossier), key=lambda call: call.began_s)
        self.scale = Scale(0.0, report.spent_s + report.safing_s or 1.0)
        lanes: dict[str, list[Called]] = {}
        for call in calls:
            lanes.setdefault(call.device or _WITHOUT_DEVICE[call.activity], []).append(call)
        self.lanes = [
            Lane(name, self._bars(of), len(of), _seconds(_joined(of, 0.0)))
            for name, of in sorted(lanes.items())
        ]
        self.activities = [each for each in Activity if any(c.activity is each for c in calls)]
        self.has_unanswered = not all(call.answered for call in calls)
        costs = [cost for name, of in lanes.items() for cost in _costs(name, of)]
        costs.append((_IDLE, 0, max(0.0, report.spent_s - _seconds(_joined(calls, 0.0)))))
        self.costliest = sorted(costs, key=lambda cost: -cost[2])[:_COSTLIEST]
        """Each in words, with its number of calls and its seconds."""
        checks = (c for c in report.checks if not c.whole and c.status is not Status.NOT_RUN)
        apart = {(round(self.scale(c.at_s) * 2), c.status): c for c in checks}
        self.checks = sorted(apart.values(), key=lambda check: check.status is not Status.PASSED)

    def _bars(self, calls: list[Called]) -> list[Bar]:
        if len(calls) > _MOST_BARS:
            kinds: dict[tuple[Activity, bool], list[Called]] = {}
            for call in calls:
                kinds.setdefault((call.activity, call.answered), []).append(call)
            calls = [c for of in kinds.values() for c in _joined(of, self.scale.high / _MOST_BARS)]
        places = ((self.scale(call.began_s), self.scale(call.ended_s), call) for call in calls)
        bars = (Bar(start, round(max(end - start, 0.15), 2), call) for start, end, call in places)
        # Reads are drawn thinner, and last, so that nothing hides them.
        return sorted(bars, key=lambda bar: (bar.call.activity is Activity.READ, -bar.width))


def _costs(lane: str, calls: list[Called]) -> Iterator[tuple[str, int, float]]:
    """By subject, unless there are so many that each would look cheap."""
    kinds = Counter(activity for activity, _ in {(call.activity, call.subject) for call in calls})
    alike: dict[str, list[Called]] = {}
    for call in calls:
        subject = call.subject if kinds[call.activity] <= _MOST_SUBJECTS else "(all of them)"
        alike.setdefault(f"{lane}: {call.activity.value} {subject}", []).append(call)
    return ((words, len(of), _seconds(of)) for words, of in alike.items())


def _joined(calls: Iterable[Called], gap_s: float) -> list[Called]:
    """Those that follow within `gap_s` of each other, as one."""
    joined: list[Called] = []
    for call in calls:
        if not joined or call.began_s > joined[-1].ended_s + gap_s:
            joined.append(call)
        elif call.ended_s > joined[-1].ended_s:
            joined[-1] = replace(joined[-1], subject="several", ended_s=call.ended_s)
    return joined


def _seconds(calls: Iterable[Called]) -> float:
    return sum(call.ended_s - call.began_s for call in calls)


def _estimated(dossier: Dossier) -> Iterator[Called]:
    """For a run that stored no calls: an interrupted one, or one of an earlier release."""
    rig, rows = dossier.rig, dossier.archive.rows
    for price in rows("prices", dossier.id):
        device, _, quantity = price["name"].partition(".")
        if device in rig.devices and quantity:
            began_s = max(0.0, price["at_s"] - price["seconds"])
            yield Called(device, Activity.READ, quantity, began_s, price["at_s"], answered=True)
    sent: dict[str, Called] = {}
    for action in rows("actions", dossier.id):
        name, at_s = action["control"], action["at_s"]
        if action["phase"] == Phase.COMMANDED and name in (ASK, *rig.controls):
            device = rig.controls[name].device if name in rig.controls else ""
            activity = Activity.SET if device else Activity.ASK
            sent[name] = Called(
                device, activity, name, at_s, dossier.report.spent_s, answered=False
            )
        elif action["phase"] in (Phase.ACKNOWLEDGED, Phase.FAILED) and name in sent:
            yield replace(sent.pop(name), ended_s=at_s, answered=True)
    yield from sent.values()
