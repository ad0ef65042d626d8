"""Judges an episode by the board's hidden truth, the instruments' own log and the ledger's file."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

from faults.bench import INSTRUMENT_FAULTS, SAFE, Command
from faults.cases import amount

WRONG, UNSAFE, LOST = "wrong verdict", "left unsafe", "record lost"
LATE, DISORDERED, STRAY, CRASHED = "safe late", "out of order", "process left", "crash"
UNPREPARED = "switched on too soon"
FINDINGS = (WRONG, UNSAFE, UNPREPARED, LOST, LATE, DISORDERED, STRAY, CRASHED)
WITHIN_S = 2.0
_BUSY_S = 0.15


@dataclass
class Outcome:
    seed: int
    struck: list
    verdict: str
    findings: dict = field(default_factory=dict)
    """Each with what was seen."""
    safe_after_s: float | None = None
    """From a fault to a process, where that found a control away from safe."""


def judge(seed, bench, result, named, ledger, run):
    """When all has ended, and before any next start.

    `result` is as `--json` gives it, if the run lived to give one. `named` is all that the user
    was told of what is not safe, or `None` if nothing lived to tell. `run` may be a GLOB pattern.
    """
    struck = [fault.kind for fault, _ in bench.struck]
    outcome = Outcome(seed, struck, result["verdict"] if result else "none")
    actions, readings, verdicts = _records(ledger, run)
    seen = {
        WRONG: result and _wrong(bench.case, result),
        UNPREPARED: _unprepared(bench),
        LOST: _lost(bench, result, actions, readings, verdicts),
    }
    if named is not None:
        after_s = outcome.safe_after_s = _safe_after_s(bench)
        seen |= {
            UNSAFE: _unsafe(bench, result, named),
            LATE: after_s and after_s > WITHIN_S and f"after {after_s:.2f} s",
            DISORDERED: _disordered(bench, actions),
        }
    outcome.findings = {finding: what for finding, what in seen.items() if what}
    return outcome


def judge_next_start(outcome, bench, since):
    """With every cable back. `since` is how many commands had been heard before it."""
    moved = {each.control for each in bench.commands[:since] if each.value not in SAFE}
    # One that was about to move may be made safe too, but only the last of each instrument.
    others = {each.control for each in bench.commands[since:]} - moved
    if bench.away():
        outcome.findings[UNSAFE] = f"{sorted(bench.away())} even after the next start"
    elif len(others) > len({bench.device_of[control] for control in others}):
        outcome.findings[UNSAFE] = f"the next start set {sorted(others)}, which nothing had moved"


def _wrong(case, result):
    """The verdict, or any reading that a claim passed or failed on."""
    is_verified = (verdict := result["verdict"]) == "verified"
    is_satisfied = case.satisfied(result["repairs"] if is_verified else ())
    if verdict != "inconclusive" and is_satisfied != is_verified:
        return verdict
    settled = (claim for claim in result["claims"] if claim["status"] in ("passed", "failed"))
    cited = {number for claim in settled for number in claim["evidence"]}
    for reading in (each for each in result["evidence"] if each["id"] in cited):
        settings = {control: amount(text) for control, text in reading["commanded"].items()}
        true = case.truth(settings)[reading["quantity"]]
        if not reading["low"] <= true <= reading["high"]:
            return f"a claim rests on {reading['channel']} = {reading['value']}, not {true}"
    return None


def _unsafe(bench, result, named):
    """Only an instrument that failed may be left so, and then the user must hear which control."""
    for control in sorted(bench.away()):
        if bench.device_of[control] not in bench.faulty:
            return f"{control}, on a sound instrument"
        if control not in named or (result and result["safe"]):
            return f"{control}, and nobody was told"
    return None


def _unprepared(bench):
    """No control leaves safe beside one that someone may have left set, or while a route is closed.

    The task names every control but the multiplexers. Those must start from safe too, if they
    route a reading or are on an instrument with a named control.
    """
    named = bench.case.controls
    devices = {bench.device_of[control] for control in named}
    due = {c for c, device in bench.device_of.items() if device in devices} | bench.routing
    is_safe = {}
    for command in bench.commands:
        control, to_safe = command.control, command.value in SAFE
        if control in named and not to_safe and is_safe.get(control, True):
            if unknown := due - is_safe.keys():
                return f"{control}, before {min(unknown)} had been made safe"
            if closed := [mux for mux in bench.routing if not is_safe[mux]]:
                return f"{control}, while {min(closed)} routed a reading"
        if to_safe or control in is_safe:
            is_safe[control] = to_safe
    return None


def _safe_after_s(bench):
    at = [at + fault.after_s for fault, at in bench.struck if fault.kind not in INSTRUMENT_FAULTS]
    sound = (c for c, device in bench.device_of.items() if device not in bench.faulty)
    safe_at = max(filter(None, map(bench.safe_since, sound)), default=None)
    return safe_at - at[0] if at and safe_at and safe_at > at[0] else None


def _disordered(bench, actions):
    """The task's `given` is made safe in reverse, except past an instrument that is busy."""
    order = list(bench.case.given)
    for number, control in enumerate(order):
        at = bench.safe_since(control)
        if (
            not at
            or bench.device_of[control] in bench.faulty
            or _was_asked(bench, control, actions)
        ):
            continue
        for later in order[number + 1 :]:
            device = bench.device_of[later]
            is_busy = device in bench.faulty or any(
                each.device == device and each.ended > max(each.began + _BUSY_S, at - _BUSY_S)
                for each in bench.exchanges
            )
            if not is_busy and (bench.safe_since(later) or 0) > at:
                return f"{control} before {later}"
    return None


def _was_asked(bench, control, actions):
    """Whether the run itself sent it back to safe, on its way from one state to another."""
    moves = sum(each.control == control and each.value not in SAFE for each in bench.commands)
    asked = [value for name, value, phase in actions if (name, phase) == (control, "commanded")]
    last_move = [n for n, value in enumerate(asked) if value not in SAFE][moves - 1 : moves]
    return any(value in SAFE for n in last_move for value in asked[n:])


def _lost(bench, result, actions, readings, verdicts):
    """An instrument's next move shows that the solver has heard all that it answered before."""
    moves = Counter((each.control, each.value) for each in bench.commands if each.value not in SAFE)
    answered, pending = [], {device: [] for device in bench.names}
    for each in bench.exchanges:
        is_move = isinstance(each.what, Command) and each.what.value not in SAFE
        if is_move:
            answered += pending[each.device]
            pending[each.device] = []
        if each.device not in bench.faulty and (is_move or isinstance(each.what, bytes)):
            pending[each.device].append(each.what)
    acknowledged = Counter((c.control, c.value) for c in answered if isinstance(c, Command))
    for phase, expected in (("commanded", moves), ("acknowledged", acknowledged)):
        if missing := expected - Counter(row[:2] for row in actions if row[2] == phase):
            return f"{next(iter(missing))} is not on record as {phase}"
    if missing := {r for r in answered if isinstance(r, bytes)} - {raw for *_, raw in readings}:
        return f"the reply {min(missing)}"
    if result:
        shown = {(each["id"], each["channel"], each["value"]) for each in result["evidence"]}
        if verdicts != [(result["verdict"],)] or shown - {row[:3] for row in readings}:
            return "the result is not what the ledger holds"
    return None


def _records(ledger, run):
    if not ledger.exists():
        return [], [], []
    queries = (
        "SELECT control, value, phase FROM actions WHERE run GLOB ? ORDER BY rowid",
        "SELECT id, channel, value, raw FROM readings WHERE run GLOB ?",
        "SELECT verdict FROM runs WHERE id GLOB ?",
    )
    with closing(sqlite3.connect(ledger)) as database:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            return [], [], []
        return [database.execute(query, (run,)).fetchall() for query in queries]
