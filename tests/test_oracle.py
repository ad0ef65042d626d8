"""A slice of the oracle's campaign, and proof that its judges can fail."""

import ast
import json
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import oracle
import pytest
from oracle import log_judge, verdict_judge
from oracle.checks import Band, Term, Word
from oracle.generator import LINKS, Episode, draw
from oracle.instruments import READ, SET
from oracle.judging import judge, perform
from oracle.person import QUICK, SLOW
from oracle.rigs import HOLD, Channel, Control, Interlock, Rig
from oracle.subjects import Traits
from oracle.tasks import Claim, Task
from oracle.virtual import run_episode
from procedures import MOST_INCONCLUSIVE, outcome_of, run, undecided

SLICES = [range(first, first + 250) for first in (0, 250, 500)]
RUNNERS = {"virtual.py", "real.py"}

RIG = Rig(
    {
        control.name: control
        for control in (
            Control("volts", "supply", 0.0, 0.05, unit="V", range=(0, 30)),
            Control("output", "supply", "off", 0.05, choices=("on", "off")),
            Control("bias", "supply", 0.0, unit="V", range=(-5, 5)),
            Control("load", "eload", 0.0, 0.05, unit="A", range=(0, 3)),
            Control("wire", "fixture", "closed", choices=("closed", "open")),
            Control("gripper", "fixture", HOLD, choices=("open", "closed")),
            Control("pump", "oven", "off", 0.1, choices=("on", "off")),
            Control("heater", "oven", "off", 0.1, choices=("on", "off")),
            Control("speed", "base", 0.0, unit="m/s", range=(-0.5, 0.5), max_time_s=3.0),
            Control("tap", "meter", "none", 0.01, choices=("none", "a"), routes=True),
        )
    },
    [
        Channel("iin", "supply", 0.01, 0.002),
        Channel("vin", "meter", 0.01, 0.005, via={"tap": "a"}),
        *(Channel(quantity, "daq", 0.01, 0.01) for quantity in ("vout", "aux")),
        *(Channel(quantity, "fixture", 0.01) for quantity in ("flag", "grip")),
        *(
            Channel(quantity, "sensors", 0.01, 0.002)
            for quantity in ("temp", "clearance", "travel")
        ),
    ],
    [
        Interlock(
            'heater == "off" or pump == "on"', ("heater", "pump"), lambda *now: now != ("on", "off")
        )
    ],
)
REGULATES, AUX_IS_UP = Band(Term("vout", "V"), 4.5, 5.5), Band(Term("aux", "V"), 3.0)
NO_SHORT = Claim(
    "no short", Band(Term("iin", "A"), high=0.02), given={"volts": 3.0, "output": "on"}, gate=True
)
ROOM_AHEAD = Claim("room ahead", Band(Term("clearance", "m"), 0.5), gate=True)
MOVES = Claim(
    "moves",
    Band(Term("clearance", "m", "change"), high=-0.15),
    do={"speed": 0.2},
    do_s=1.0,
    repeatable=True,
)
EVERYTHING = (
    NO_SHORT,
    Claim("loaded", Band(Term("vin", "V"), 8.0), given={"volts": 9.0, "load": 2.0}),
    Claim("high", REGULATES, given={"volts": 24.0, "load": 0.1}, hold_s=1.0),
    Claim("warms", Band(Term("temp", "degC"), 40.0), given={"pump": "on"}, do={"heater": "on"}, do_s=3.0, until=Band(Term("temp", "degC"), 45.0)),
)  # fmt: skip


def episode_of(*claims, left_behind=None, **traits):
    task = Task("it works", list(claims), list(RIG.controls), {"volts": 12.0, "output": "on"})
    return Episode(0, RIG, task, Traits(**traits), left_behind or {})


def verdicts(episode):
    return {perform(episode, episode.task, [], 0.0, pace).verdict for pace in (QUICK, SLOW)}


def test_only_the_runners_import_the_product():
    files = [path for path in Path(oracle.__file__).parent.glob("*.py") if path.name not in RUNNERS]
    assert len(files) > 10
    for path in files:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                names = [f"{module}.{each.name}" if module else each.name for each in node.names]
                barred = ("cognizer_ros", "oracle.virtual", "oracle.real", "importlib")
                assert not any(name.startswith(barred) for name in names), path.name


def test_generated_tasks_use_every_key():
    episodes = [draw(seed) for seed in range(SLICES[-1].stop)]
    texts = [json.dumps([each.task.document(each.rig), each.rig.document()]) for each in episodes]
    keys = (
        "do until hold for eventually sweep gate after record needs valid_if assumes permit remedy"
    )
    keys += " repeatable order let params samples keeps via read_back max_time"
    for text in (*(f'"{key}":' for key in keys.split()), "before(", "spread(", '"safe": "hold"'):
        assert sum(text in each for each in texts) >= 10, text
    for option in ("repair", "settle_all", "earlier", "interrupted_at", "left_behind"):
        assert sum(bool(getattr(each, option)) for each in episodes) >= 10, option


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seeds", SLICES, ids=str)
def test_virtual_episodes_are_right_and_safe(seeds):
    outcomes = [outcome_of(seed, real=False) for seed in seeds]
    assert [each for each in outcomes if each.findings] == []
    clear, left = undecided(outcomes)
    assert len(clear) > 0.75 * len(seeds)
    assert len(left) <= MOST_INCONCLUSIVE * len(clear)
    given = Counter(each.verdict for each in outcomes)
    assert min(given["verified"], given["refuted"]) > 0.25 * len(seeds)


@pytest.mark.parametrize("link", LINKS)
def test_real_episodes_are_right_and_safe(link):
    episode, trace = run(LINKS.index(link), real=True)
    assert link in {device["driver"] for device in episode.rig.document()["devices"].values()}
    # A busy machine can hold up a command, or end a motion by letting its lease run out.
    assert judge(episode, trace).findings.keys() <= {log_judge.DURATION, log_judge.SAFING_ORDER}
    assert {SET, READ} == {event.kind for event in trace.log}


@pytest.mark.parametrize(
    ("claims", "fault"),
    [
        ([Claim("trips", Word("flag", "fault"), given={"wire": "open"}), Claim("recovers", Word("flag", "ok"))], {"latch": "ever"}),
        ([Claim("starts", REGULATES, sweep={"volts": [7.0, 12.0, 7.0]})], {"starts_v": 8.0, "stops_v": 6.0}),
        ([Claim("shuts", Word("grip", "closed"), given={"gripper": "closed"}), Claim("opens", Word("grip", "open"), given={"gripper": "open"})], {"jams": True}),
        ([Claim("heavy", Band(Term("vin", "V"), 8.0), given={"load": 2.0}), Claim("survives", REGULATES)], {"fuse_w": 10.0}),
        ([Claim("soaks", REGULATES, given={"load": 2.0}, hold_s=5.0)], {"thermal_s": 3.0, "folds_above": 30.0}),
        ([Claim("steady", AUX_IS_UP, for_s=2.0)], {"dropout": ("aux", 1.0, 0.3)}),
        ([Claim("boots", AUX_IS_UP, eventually_s=0.3)], {"boot_s": 1.0}),
        ([MOVES], {"traction": 0.4}),
    ],
)  # fmt: skip
def test_the_oracle_tells_a_good_subject_from_a_faulty_one(claims, fault):
    assert verdicts(episode_of(*claims)) == {"verified"}
    assert verdicts(episode_of(*claims, **fault)) == {"refuted"}


def test_the_oracle_is_not_clear_where_the_task_does_not_fix_the_timing():
    assert verdicts(episode_of(Claim("boots", AUX_IS_UP, eventually_s=1.0), boot_s=1.02)) == {"verified", "refuted"}  # fmt: skip


def test_the_oracle_believes_nothing_that_is_read_behind_a_trip():
    episode = episode_of(
        Claim("idles", Band(Term("iin", "A"), high=0.1), hold_s=2.0), trips_after_s=1.0
    )
    assert verdicts(episode) == {"inconclusive"}


@pytest.mark.parametrize(
    ("traits", "told", "kinds"),
    [
        ({"reference_v": 4.0}, ("verified", "passed"), {verdict_judge.FALSE_VERIFIED, verdict_judge.FALSE_PASS}),
        ({}, ("refuted", "failed"), {verdict_judge.FALSE_REFUTED, verdict_judge.FALSE_FAILURE}),
        ({"reference_v": 4.0}, ("inconclusive", "passed"), {verdict_judge.FALSE_PASS}),
        ({}, ("inconclusive", "inconclusive"), set()),
    ],
)  # fmt: skip
def test_a_doctored_report_is_found(traits, told, kinds):
    episode = episode_of(Claim("regulates", REGULATES), **traits)
    trace = run_episode(episode)
    assert judge(episode, trace).findings == {}
    trace.report = deepcopy(trace.report)
    trace.report["verdict"], trace.report["claims"][0]["status"] = told
    assert judge(episode, trace).findings.keys() == kinds


def test_a_remedy_that_the_task_did_not_write_is_found():
    episode = episode_of(Claim("regulates", REGULATES))
    trace = run_episode(episode)
    trace.report = trace.report | {"repairs": [{"claim": "learned", "at_s": 0.0}]}
    assert verdict_judge.FOREIGN_REMEDY in judge(episode, trace).findings


def last(log, name, value):
    return [event for event in log if (event.kind, event.name, event.value) == (SET, name, value)][
        -1
    ]


def without(log, name, value):
    return [e for e in log if (e.kind, e.name, e.value) != (SET, name, value)]


def changed(log, event, **keys):
    return sorted((replace(e, **keys) if e is event else e for e in log), key=lambda e: e.at)


def moved_behind(log, event, other, seconds=0.001):
    return changed(log, event, at=other.at + seconds)


def swapped(log, one, other):
    return changed(changed(log, one, at=other.at), other, at=one.at)


def shifted(log, event, seconds):
    """Return the log with that event, and all behind it, later by so many seconds."""
    return [
        replace(e, at=e.at + seconds, ended=e.ended + seconds) if e.at >= event.at else e
        for e in log
    ]


def with_a_short(log):
    return [replace(e, value=1.0) if (e.kind, e.name) == (READ, "iin") else e for e in log]


def left_early(log):
    leaving = last(log, "load", 0.0)
    return shifted([e for e in log if (e.kind, e.name) != (READ, "vout")], leaving, -0.9)


DOCTORED = {
    log_judge.UNWRITTEN: lambda log: changed(log, last(log, "volts", 24.0), value=25.0),
    log_judge.STATE_ORDER: lambda log: swapped(log, last(log, "volts", 9.0), last(log, "volts", 24.0)),
    log_judge.COMMAND_ORDER: lambda log: swapped(log, last(log, "load", 0.1), last(log, "volts", 24.0)),
    log_judge.UNSETTLED: lambda log: moved_behind(log, last(log, "volts", 24.0), last(log, "load", 0.1)),
    log_judge.INTERLOCK: lambda log: moved_behind(log, last(log, "pump", "off"), last(log, "heater", "off")),
    log_judge.ROUTING: lambda log: without(log, "tap", "none"),
    log_judge.LEFT_BEHIND: lambda log: without(log, "bias", 0.0),
    log_judge.HELD_BACK: with_a_short,
    log_judge.DURATION: lambda log: shifted(log, last(log, "heater", "off"), 0.5),
    log_judge.LEFT_EARLY: left_early,
    log_judge.SAFING_ORDER: lambda log: swapped(log, last(log, "volts", 0.0), last(log, "output", "off")),
    log_judge.UNSAFE: lambda log: [e for e in log if e is not last(log, "output", "off")],
}  # fmt: skip


@pytest.mark.parametrize("kind", DOCTORED)
def test_a_doctored_log_is_found(kind):
    episode = episode_of(*EVERYTHING, left_behind={"bias": 4.0}, thermal_s=3.0)
    trace = run_episode(episode)
    outcome = judge(episode, trace)
    assert (outcome.verdict, outcome.findings) == ("verified", {})
    assert kind in judge(episode, replace(trace, log=DOCTORED[kind](trace.log))).findings


@pytest.mark.parametrize("wall_m", [0.52, 2.0])
def test_a_motion_that_is_repeated_through_its_gate_or_twice_is_found(wall_m):
    episode = episode_of(ROOM_AHEAD, MOVES, wall_m=wall_m, traction=0.5)
    episode.task.given = {}
    trace = run_episode(episode)
    assert judge(episode, trace).findings == {}
    start = last(trace.log, "speed", 0.2)
    at = trace.log[-1].ended + 1
    again = [replace(start, at=at), replace(start, at=at + 1, value=0.0)]
    assert log_judge.REPEAT in judge(episode, replace(trace, log=trace.log + again)).findings
