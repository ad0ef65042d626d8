"""Prints the time of each kind of task through each interface, for docs/speed.md."""

import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from commands import command_line, isolate, nodes

import cognizer_ros
from cognizer_ros.sim.pty_instrument import PtyInstrument

SMALL, LARGE = 7, 1500
OBSERVE = "".join(f"      q{n}: {{query: Q, unit: V, keeps: 1 h}}\n" for n in range(LARGE))
RIG = f"""
devices:
  daq:
    driver: serial
    port: PORT
    identify: {{query: "*IDN?", expect: DAQ}}
    act:
      level: {{command: "LEVEL {{value}}", unit: V, range: [0 V, 9999 V], safe: 0 V}}
      press: {{choices: {{down: DOWN, up: UP}}, safe: up}}
    observe:
      echo: {{query: ECHO, unit: V}}
{OBSERVE}"""


def claims(count, claim):
    return "claims:\n" + "".join(f"  c{n}: {claim.replace('#', str(n))}\n" for n in range(count))


def levels(count):
    return f"sweep: {{level: [{', '.join(f'{n} V' for n in range(count))}]}}"


FAILING = "{check: q# > 2 V, assumes: {up: {check: echo > 1 V, remedy: {level: 2 V}}}}"
KINDS = {
    "a sweep": (lambda n: claims(1, f"{{{levels(n)}, check: echo == level}}"), {}),
    "a total across it": (lambda n: claims(1, f"{{{levels(n)}, check: spread(q0) < 1 V}}"), {}),
    "`record`": (
        lambda n: f"check: q0 > 0 V\nrecord: [{', '.join(f'q{i}' for i in range(n))}]",
        {},
    ),
    "`do`": (lambda n: claims(n, "{do: {press: down}, check: q# == before(q#)}"), {}),
    "`for: 50 ms`": (lambda n: claims(n, "{for: 50 ms, check: q# > 0 V}"), {}),
    "failures with assumptions, `--all`": (lambda n: claims(n, FAILING), {"settle_all": True}),
    "failures with patterns, `--all`": (lambda n: claims(n, "q# > 2 V"), {"settle_all": True}),
    "`--repair`": (lambda n: claims(n, FAILING), {"repair": True}),
    "facts that keep": (lambda n: claims(n, "q# > 0 V"), {"subject": "SN1"}),
}
FLAGS = {"settle_all": ["--all"], "repair": ["--repair"], "subject": ["--subject", "SN1"]}


class Instrument:
    """It answers at once. Where it `mends`, a level of 2 V raises every reading."""

    level, mends = 0.0, False

    def respond(self, line):
        if line.startswith("LEVEL"):
            self.level = float(line.split()[1])
        reply = {
            "*IDN?": "DAQ",
            "Q": 1 + self.level * (self.level == 2) * self.mends,
            "ECHO": self.level,
        }.get(line)
        return None if reply is None else f"{reply}\n".encode()


def main(folder, only):
    isolate(folder)
    (rig := folder / "rig.yaml").write_text(RIG.replace("PORT", str(folder / "daq")))
    instrument, rows = Instrument(), {}

    def time_all(solve):
        for kind, (text, options) in KINDS.items():
            instrument.mends = "repair" in options
            for count in (SMALL, LARGE) if not only or only in kind else ():
                (task := folder / "task.yaml").write_text("budget: 300 s\n" + text(count))
                if "subject" in options:
                    solve(task, **options)
                started = time.perf_counter()
                verdict = solve(task, **options)["verdict"]
                assert verdict == ("refuted" if "settle_all" in options else "verified"), kind
                rows.setdefault(kind, []).append(time.perf_counter() - started)

    with ExitStack() as stack:
        stack.callback(PtyInstrument(folder / "daq", instrument.respond).unplug)
        with cognizer_ros.Session(rig) as session:
            time_all(session.solve)
        with nodes(rig), cognizer_ros.Session() as session:
            time_all(session.solve)
        time_all(
            lambda task, **keys: command_line(
                task, "--rig", rig, *(f for k in keys for f in FLAGS[k])
            )
        )
    for kind, times in rows.items():
        pairs = (
            f"{small:.2f} s, {large:.1f} s"
            for small, large in zip(times[::2], times[1::2], strict=True)
        )
        print(f"| {kind} | {' | '.join(pairs)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), " ".join(sys.argv[1:]))
