"""An episode in real time: the installed command, its processes, real signals, and ptys."""

import json
import os
import random
import re
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from commands import COGNIZER, children

from cognizer_ros.sim.pty_instrument import PtyInstrument
from faults.bench import Bench
from faults.judge import CRASHED, STRAY, UNSAFE, WITHIN_S, WRONG, judge, judge_next_start
from faults.virtual import BUDGET_S, plan

_ASKING = ("SIGINT", "SIGTERM", "SIGHUP")
_OWN_NODES = (
    *(f"{name} to {whom}" for name in _ASKING for whom in ("run", "run's group")),
    *(f"SIGKILL to {whom}" for whom in ("run", "guardian", "worker", "all") * 2),
    "SIGTERM to guardian",
    "SIGTERM to worker",
    "SIGSTOP to run",
    "SIGSTOP to worker",
)
_RUNNING_NODES = (
    *(f"{name} to up's group" for name in _ASKING),
    *(f"SIGKILL to {whom}" for whom in ("client", "up", "solver", "guardian", "worker", "all")),
    "SIGINT to client",
    "SIGSTOP to solver",
    "SIGSTOP to client",
)
PROCESS_FAULTS = tuple(dict.fromkeys(_OWN_NODES + _RUNNING_NODES))
_STATUS = {0: "verified", 1: "refuted"}
_PATIENCE_S = 90


class _Lab:
    def __init__(self, bench, folder, stack):
        self.bench, self._folder, self._stack = bench, folder, stack
        self._mark = f"XDG_STATE_HOME={folder}".encode()
        self._instruments, self._timers, self._litter = {}, [], []
        self.started = {}
        bench.strike, bench.unplug = self._strike, self._unplug
        stack.callback(self._clear_up)
        for name in bench.names:
            self._plug_in(name)

    def start(self, role, *arguments):
        streams = {
            name: self._stack.enter_context((self._folder / f"{role}.{name}").open("w"))
            for name in ("stdout", "stderr")
        }
        places = dict.fromkeys(("XDG_STATE_HOME", "XDG_DATA_HOME"), str(self._folder))
        self.started[role] = subprocess.Popen(
            [COGNIZER, *arguments],
            stdin=subprocess.DEVNULL,
            cwd=self._folder,
            env=os.environ | places,
            start_new_session=True,
            **streams,
        )
        return self.started[role]

    def said(self, role, stream):
        return (self._folder / f"{role}.{stream}").read_text()

    def living(self):
        """All that this episode has started, also where their parent has died."""
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                found += [int(path.parent.name)] * (self._mark in path.read_bytes().split(b"\0"))
        return found

    def await_calm(self):
        """Until every fault is over, and the instruments have dealt with what they were sent."""
        self.bench.faults, heard = (), None
        while heard != (heard := len(self.bench.exchanges)):
            while self._timers:
                self._timers.pop().join()
            ended = max((each.ended for each in self.bench.exchanges), default=0)
            time.sleep(max(0, ended - time.monotonic()) + 0.05)

    def _later(self, seconds, work):
        (timer := threading.Timer(seconds, work)).start()
        self._timers.append(timer)

    def _plug_in(self, name):
        self._instruments[name] = PtyInstrument(self._folder / name, partial(self._respond, name))

    def _respond(self, name, line):
        reply, ends_at = self.bench.hear(name, line, time.monotonic())
        time.sleep(max(0, ends_at - time.monotonic()))
        return reply

    def _unplug(self, name, until):
        def replug():
            pulled.unplug()
            self._plug_in(name)

        (pulled := self._instruments[name]).unplug()
        self._later(until - time.monotonic(), replug)

    def _strike(self, fault, now):
        name, _, whom = fault.kind.partition(" to ")

        def send():
            for pid in (victims := self._victims(whom)):
                self._note_litter(pid)
            # Stopped first, so that none lives to see another die.
            for number in (*[signal.SIGSTOP] * (whom == "all"), signal.Signals[name]):
                _signal(victims, number)
            if name == "SIGSTOP" and whom != "worker":
                time.sleep(2 + fault.lasts_s / 4)
                _signal(victims, signal.SIGCONT)

        self._later(fault.after_s, send)

    def _victims(self, whom):
        if whom == "all":
            return self.living()
        if process := self.started.get(whom.removesuffix("'s group")):
            return [-process.pid if "group" in whom else process.pid] * (process.poll() is None)
        with suppress(OSError, ValueError):  # it may have ended by now
            guardian, *solver = children((self.started.get("up") or self.started["run"]).pid)
            return {"guardian": [guardian], "solver": solver, "worker": children(guardian)}[whom]
        return []

    def _note_litter(self, pid):
        """Fast DDS leaves its shared memory behind when it is killed."""
        with suppress(OSError):
            for path in (link.readlink() for link in Path(f"/proc/{pid}/fd").iterdir()):
                if path.match("/dev/shm/fast*_el") and "port" not in path.name:
                    self._litter += [path, path.with_name(path.name.removesuffix("_el"))]

    def _clear_up(self):
        _signal(self.living(), signal.SIGKILL)
        for process in self.started.values():
            process.wait()
        self.await_calm()
        for instrument in self._instruments.values():
            instrument.unplug()
        for path in self._litter:
            path.unlink(missing_ok=True)


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _comes_about(condition, within_s=_PATIENCE_S):
    give_up_at = time.monotonic() + within_s
    while not (result := condition()) and time.monotonic() < give_up_at:
        time.sleep(0.05)
    return result


def episode(seed, only, folder):
    on_running_nodes = random.Random(seed).random() < 0.35
    if (only in _RUNNING_NODES) != (only in _OWN_NODES):
        on_running_nodes = only in _RUNNING_NODES
    case, options, faults = plan(seed, _RUNNING_NODES if on_running_nodes else _OWN_NODES, only)
    (folder := folder / f"real-{seed}").mkdir(parents=True)
    bench = Bench(case, seed, faults, folder.joinpath)
    (folder / "rig.yaml").write_text(bench.rig)
    (folder / "task.yaml").write_text(case.task(BUDGET_S))
    (folder / "next.yaml").write_text("budget: 5 s\npatterns: []\ncheck: 1 > 0 or q0 > 0 V")
    arguments = ["run", "task.yaml", "--json", "--store=store"]
    arguments += ["--repair"] * options["repair"] + ["--all"] * options["settle_all"]
    with ExitStack() as stack:
        lab, role = _Lab(bench, folder, stack), "client" if on_running_nodes else "run"
        if on_running_nodes:
            up = lab.start("up", "up", "--rig=rig.yaml", where := f"--namespace=episode_{seed}")
            _comes_about(lambda: "ready" in lab.said("up", "stdout") or up.poll() is not None)
        run = lab.start(role, *arguments, where if on_running_nodes else "--rig=rig.yaml")
        _comes_about(lambda: run.poll() is not None)
        if on_running_nodes:  # they must make safe by themselves, before they are told to stop
            _comes_about(lambda: not bench.away() or bench.faulty or not lab.living(), 5 * WITHIN_S)
            time.sleep(2.5 * (run.returncode == -signal.SIGKILL))
            up.terminate()
        has_ended = _comes_about(lambda: not lab.living())
        lab.await_calm()

        printed = json.loads(lab.said(role, "stdout") or "{}")
        result = printed if "claims" in printed else None
        said = "".join(lab.said(each, "stderr") for each in lab.started)
        alarms = [*re.findall("SAFE STATE NOT CONFIRMED.*", said), *printed.get("unsafe", ())]
        none_lived = any(fault.kind == "SIGKILL to all" for fault, _ in bench.struck)
        ledger = folder / "store/ledger.sqlite"
        outcome = judge(seed, bench, result, None if none_lived else str(alarms), ledger, "*")
        if _STATUS.get(run.returncode, outcome.verdict) != outcome.verdict:
            outcome.findings[WRONG] = f"exit status {run.returncode} for {outcome.verdict}"
        if result and not result["safe"] and run.returncode not in (4, -signal.SIGKILL):
            outcome.findings[UNSAFE] = f"exit status {run.returncode} for {result['unsafe']}"
        if not has_ended:
            outcome.findings[STRAY] = str(lab.living())
        if "Traceback" in said:
            outcome.findings[CRASHED] = said
        if bench.away():
            since = len(bench.commands)
            lab.start("next", "run", "next.yaml", "--rig=rig.yaml", "--store=another")
            _comes_about(lambda: lab.started["next"].poll() is not None)
            judge_next_start(outcome, bench, since)
    return outcome
