"""Ways to break Cognizer on purpose, each with what the judge must then find."""

from collections.abc import Callable
from typing import NamedTuple
from unittest.mock import patch

from cognizer_ros.core.rig import Rig
from cognizer_ros.drivers.serial.line import SerialLine
from cognizer_ros.nodes.touch_note import TouchNote
from cognizer_ros.planning import transitions
from cognizer_ros.runtime.station import Station
from cognizer_ros.store.ledger import Ledger
from faults.judge import DISORDERED, LATE, LOST, UNPREPARED, UNSAFE, WRONG

VARIABLE = "COGNIZER_CAMPAIGN_BREAKAGE"


class Breakage(NamedTuple):
    apply: Callable
    fault: str
    """One that brings it out, on virtual time."""
    finding: str


def _late_replies_count():
    ask = SerialLine.ask

    def trusting(line, *arguments, **keys):
        try:
            return ask(line, *arguments, **keys)
        finally:
            line._in_step = True

    return patch.object(SerialLine, "ask", trusting)


def _written_at_the_end():
    write, finish, kept = Ledger.write, Ledger.finish, {}

    def hoard(ledger, run, entries):
        kept.setdefault(run, []).extend(entries)

    def flush(ledger, run, *arguments):
        write(ledger, run, kept.pop(run, []))
        finish(ledger, run, *arguments)

    return patch.multiple(Ledger, write=hoard, finish=flush)


def _made_safe_forwards():
    at_pace = Station._at_pace
    return patch.object(Station, "_at_pace", lambda self, settings: at_pace(self, settings[::-1]))


def _long_leases():
    renew = Station.renew
    return patch.object(Station, "renew", lambda self, *names: renew(self, *names[:2], 3.0))


def _stub(kind, method, returns=None):
    return lambda: patch.object(kind, method, lambda *_: returns)


BREAKAGES = {
    "late-replies-count": Breakage(_late_replies_count, "late reply", WRONG),
    "no-recovery": Breakage(_stub(Station, "recover"), "kill the worker", UNSAFE),
    "no-note": Breakage(_stub(TouchNote, "add"), "kill all", UNSAFE),
    "always-says-safe": Breakage(_stub(Station, "unconfirmed", []), "unplug", UNSAFE),
    "written-at-the-end": Breakage(_written_at_the_end, "kill the solver", LOST),
    "made-safe-forwards": Breakage(_made_safe_forwards, "cancel", DISORDERED),
    "long-leases": Breakage(_long_leases, "kill the solver", LATE),
    "others-left-alone": Breakage(_stub(Rig, "companions", ()), "cancel", UNPREPARED),
    "routes-left-closed": Breakage(_stub(transitions, "unrouting", ()), "cancel", UNPREPARED),
}
