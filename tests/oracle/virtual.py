"""Runs an episode on virtual time: the real run, devices, serial driver and store.

Only the wire is stood in for. The product is given the rig file and the task file, and hears
the instruments' replies. It sees nothing else of the episode.
"""

import json
import tempfile
import traceback
from collections import deque
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

from cognizer_ros.auditing.audit import audit
from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.base import POLL_S
from cognizer_ros.drivers.serial import port_schema
from cognizer_ros.drivers.serial.port import Port
from cognizer_ros.files.document import Document
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.proposers.library import Library
from cognizer_ros.regime.attempt import Attempt
from cognizer_ros.runtime.protocol import Cancel, Log
from cognizer_ros.runtime.run import Run
from cognizer_ros.runtime.virtual import VirtualBench, VirtualClock
from cognizer_ros.store.archive import Archive
from cognizer_ros.store.ledger import Ledger
from oracle.instruments import Instruments
from oracle.judging import Trace

_BETWEEN_RUNS_S = 120.0
_MEMORY = Path("/dev/shm")


class _Wire(Port):
    def __init__(self, instruments, clock, wiring):
        super().__init__(wiring)
        self._instruments, self._clock = instruments, clock
        self._replies, self._busy_until, self._is_open = deque(), 0.0, False

    @property
    def is_open(self):
        return self._is_open

    def open(self):
        self._is_open = True

    def close(self):
        self.losses += self._is_open
        self._is_open = False

    def send(self, data, deadline):
        self.active_at = self._clock.time
        heard_at, line = max(self.active_at, self._busy_until), data.decode().strip()
        reply, self._busy_until = self._instruments.hear_text(self.wiring.port, line, heard_at)
        if reply:
            self._replies.append((self._busy_until, reply))
        return self.active_at + self.wiring.timeout_s

    def receive(self, deadline, until=float("-inf")):
        clock, replies, data = self._clock, self._replies, b""
        if until > clock.time:
            deadline.check(self.heard)
            due_at = replies[0][0] if replies else clock.time + POLL_S
            clock.time = max(clock.time, min(due_at, until, deadline.at))
        while replies and replies[0][0] <= clock.time:
            data += replies.popleft()[1]
        self.heard += data
        return data


class _Station:
    """One subject on the bench, for one run after another."""

    def __init__(self, episode, traits, name, ledger, with_order):
        self._episode, self._name, self._ledger = episode, name, ledger
        self._with_order, self.clock = with_order, VirtualClock()
        self.instruments = Instruments(episode.rig, episode.subject(traits), episode.seed)

    def run(self, task, *, cancel_after_s=None, **options):
        """Return the report, the log, and when the run began."""
        rig, ledger = self._episode.rig, self._ledger
        self.clock.time = since = self.clock.time + _BETWEEN_RUNS_S
        with patch.object(port_schema, "Port", partial(_Wire, self.instruments, self.clock)):
            read = read_rig(Document("rig.yaml", json.dumps(rig.document())))
        bench = VirtualBench(read.rig, read.drivers, self.clock)
        text = json.dumps(task.document(rig, with_order=self._with_order))
        request = SolveRequest(text, subject=self._name, **options)
        described, began = bench.describe(), self.clock.time
        bound = request.bind(described)
        if cancel_after_s is not None:
            bench.at(began + cancel_after_s, Cancel)
        if ledger:
            report = self._on_record(bench, Attempt(ledger, request, bound, described))
        else:
            library = Library(request.library(), bound, described)
            report = bench.drive(Run("run", bound, described, request.policy, [library]))
        return report.as_json, self.instruments.log(since), began

    def _on_record(self, bench, attempt):
        ledger, run, step, entries = self._ledger, attempt.run, attempt.run.step, []

        def noted(event, now):
            commands = step(event, now)
            entries.extend((log.at_s, log.entry) for log in commands if isinstance(log, Log))
            return commands

        run.step = noted
        report = bench.drive(run)
        ledger.write(run.id, entries)
        ledger.finish(run.id, report)
        ledger.leave(run.id)
        attempt.learn(report)
        with ledger.changing() as database:  # Virtual time has put kept readings in the future.
            database.execute("UPDATE facts SET read_at = read_at - ?", (_BETWEEN_RUNS_S,))
        return report


def run_episode(episode, *, with_order=True):
    try:
        if not episode.stored:
            return _run(episode, None, with_order)
        folder = tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None)
        with folder, closing(Ledger(Path(folder.name))) as ledger:
            trace = _run(episode, ledger, with_order)
            with Archive(Path(folder.name)) as archive:
                result = audit(archive, trace.report["run"])
            trace.audit = result.problems + result.unaudited
            return trace
    except InputError as error:
        return Trace(error=str(error))
    except Exception:
        return Trace(error=traceback.format_exc())


def _run(episode, ledger, with_order):
    task, trace = episode.task, Trace()
    options = {"repair": episode.repair, "settle_all": episode.settle_all}
    station = _Station(episode, None, "SN0", ledger, with_order)
    for number, (earlier, traits) in enumerate(episode.earlier, 1):
        if traits:
            _Station(episode, traits, f"SN{number}", ledger, with_order).run(earlier, repair=True)
        else:
            trace.history += station.run(earlier)[1]
    if episode.interrupted_at is None:
        trace.report, trace.log, trace.began = station.run(task, **options)
        return trace
    rehearsal = _Station(episode, None, "SN0", None, with_order).run(task, **options)[0]
    after_s = episode.interrupted_at * rehearsal["spent_s"]
    trace.report, trace.log, trace.began = station.run(task, cancel_after_s=after_s, **options)
    trace.is_cut = True
    if trace.report["verdict"] == "inconclusive":
        trace.first_part = trace.log
        trace.report, trace.log, _ = station.run(task, resume="last", **options)
    return trace
