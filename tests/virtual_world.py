"""A bench on virtual time whose ground truth is a function, behind the real Device and Run."""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from cognizer_ros.core.plain import plain
from cognizer_ros.core.task import Policy
from cognizer_ros.core.unit import Backbone
from cognizer_ros.drivers.base import Identity, RefusedError, Sample
from cognizer_ros.drivers.stored.driver import StoreDriver
from cognizer_ros.files.document import Document
from cognizer_ros.files.request import PatternFile, SolveRequest
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task
from cognizer_ros.planning.plan import plan
from cognizer_ros.proposers.library import Library
from cognizer_ros.regime.attempt import Attempt
from cognizer_ros.runtime.run import Run
from cognizer_ros.runtime.virtual import VirtualBench, VirtualClock

CONFIG = Path(__file__).parents[1] / "config"
BENCH = (CONFIG / "bench.rig.yaml").read_text()
REGULATOR = (CONFIG / "regulator.task.yaml").read_text()
POWERED = "given: {supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on}\n"

# The example bench, with things to `do` and a fact to fetch.
WORKSHOP = (
    BENCH
    + """
  fixture:
    driver: serial
    port: /dev/null
    identify: {query: "*IDN?", expect: FX}
    observe:
      strokes: {query: "COUNT?"}
      part: {query: "PART?", choices: [LM7805, LM2940]}
    act:
      press: {choices: {down: DOWN, up: UP}, safe: up, settle: 50 ms}
      tap: {choices: {down: TAP, up: LIFT}, safe: up, affects: strokes}
      gripper: {choices: {open: OPEN, closed: CLOSE}, safe: hold}
"""
)


def regulator(lead=0.05, reference=5.0, leak=0.0):
    def truth(world):
        settings = world.settings
        volts = settings.get("supply_voltage", 0) * (settings.get("supply_output") == "on")
        iout = settings.get("load_current", 0) * (volts > 2)
        vin = volts - lead * iout
        return {
            "iin": iout + leak * volts,
            "iout": iout,
            "vin": vin,
            "vout": max(0, min(reference, vin - 2)),
            "supply_mode": "CV",
            "strokes": sum(value == "down" for _, value in world.commands),
            "part": "LM7805",
        }

    return truth


@dataclass
class VirtualWorld:
    rig_text: str = BENCH
    truth: object = field(default_factory=regulator)
    latency: dict = field(default_factory=dict)
    """Seconds, by channel."""
    error: dict = field(default_factory=dict)
    """Added to the truth, by channel."""
    broken: set = field(default_factory=set)
    """Channels that give no value, and (control, value) pairs that give no acknowledgement."""

    experience: object = None
    """Given one, it learns from run to run."""
    folder: Path = Path()
    """Where the rig's stores are. Those are read for real."""

    def __post_init__(self):
        self.clock = VirtualClock()
        self.settings, self.events = {}, []
        read = read_rig(Document(str(self.folder / "rig.yaml"), self.rig_text))
        drivers = {
            name: real if isinstance(real, StoreDriver) else _Instrument(name, self)
            for name, real in read.drivers.items()
        }
        self.bench = VirtualBench(read.rig, drivers, self.clock)
        self.rig = self.bench.describe()

    @property
    def commands(self):
        return [(name, value) for kind, name, value, _ in self.events if kind == "set"]

    @property
    def reads(self):
        """Each as its channel and the settings that were really in force."""
        return [(name, value) for kind, name, value, _ in self.events if kind == "read"]

    def count(self, channel):
        return sum(name == channel for name, _ in self.reads)

    def is_safe(self):
        safe = {s.control: plain(s.value) for s in self.rig.safe(self.settings)}
        return all(self.settings[control] == value for control, value in safe.items())

    def task(self, text):
        return read_task(Document("task.yaml", text), self.rig)

    def run(self, task, *proposers, planner=plan, **policy):
        task = self.task(task) if isinstance(task, str) else task
        self.runs = getattr(self, "runs", 0) + 1
        name, policy = f"run-{self.runs}", Policy(**policy)
        run = Run(name, task, self.rig, policy, proposers, planner, self.experience)
        report = self.bench.drive(run)
        if self.experience:
            found = run.findings()
            self.experience = self.experience.with_prices(found.prices).with_claims(found.claims)
        return Result(plain(report))

    def grow(self, text, own="", **policy):
        """Runs with the shipped patterns, behind those in the text `own`."""
        request = SolveRequest(text, patterns=(PatternFile("own.yaml", own),) if own else ())
        task = request.bind(self.rig)
        return self.run(task, Library(request.library(), task, self.rig), **policy)

    def begin(self, ledger, text, **options):
        request = SolveRequest(text, **options)
        return Attempt(ledger, request, request.bind(self.rig), self.rig)

    def attempt(self, ledger, text, **options):
        """Runs as the solver node does: on record, and with what that ledger has learned."""
        attempt, before = self.begin(ledger, text, **options), len(self.bench.entries)
        report = self.bench.drive(attempt.run)
        ledger.write(report.run, ((0.0, entry) for entry in self.bench.entries[before:]))
        ledger.finish(report.run, report)
        ledger.leave(report.run)
        attempt.learn(report)
        return Result(plain(report))

    def backbone(self, name, claims, **keys):
        return Backbone(name, self.task(f"claims: {claims}").claims, **keys)


class Result(dict):
    def claim(self, name):
        (found,) = (claim for claim in self["claims"] if claim["name"] == name)
        return found

    @property
    def statuses(self):
        return {claim["name"]: claim["status"] for claim in self["claims"]}

    @property
    def causes(self):
        return [(cause["claim"], cause["confirmed"]) for cause in self["causes"]]

    @property
    def backbones(self):
        """Those of patterns, in the order tried."""
        return [*{c["backbone"]: None for c in self["claims"] if c["backbone"] != "written"}]

    @property
    def blamed(self):
        """Each cause, as its backbone and its name."""
        by_name = {c["name"]: c["backbone"] for c in self["claims"] if c["status"] == "failed"}
        return [(by_name[cause["claim"]], cause["claim"]) for cause in self["causes"]]


class Offering:
    """A proposer with fixed backbones for the node whose goal is `at`."""

    def __init__(self, at, *backbones, needs=()):
        self.at, self.backbones, self._needs = at, backbones, needs
        self.asked = []

    def needs(self, anchor, rig):
        return self._needs if anchor.question and anchor.goal == self.at else ()

    def propose(self, anchor, rig):
        self.asked.append(anchor)
        fresh = (b for b in self.backbones if b.name not in anchor.tried)
        return next(fresh, None) if anchor.goal == self.at else None


class _Instrument:
    def __init__(self, name, world):
        self.name, self.world = name, world

    def open(self, deadline):
        deadline.sleep(0.002)
        return Identity(self.name)

    def read(self, quantity, deadline):
        world, channel = self.world, f"{self.name}.{quantity}"
        world.events.append(("read", channel, dict(world.settings), world.clock.time))
        value = world.truth(world)[quantity]
        deadline.sleep(world.latency.get(channel, 0.1 if self.name == "meter" else 0.01))
        if channel in world.broken:
            raise RefusedError("garbled", b"#!")
        if not isinstance(value, str):
            value = Decimal(f"{value + world.error.get(channel, 0):.9f}")
        return Sample(value, str(value).encode())

    def write(self, setting, deadline):
        world, value = self.world, plain(setting.value)
        world.settings[setting.control] = value
        world.events.append(("set", setting.control, value, world.clock.time))
        deadline.sleep(0.002)
        if (setting.control, value) in world.broken:
            raise RefusedError("no acknowledgement")
        return b""

    def read_back(self, setting, deadline):
        deadline.sleep(0.002)
        if (held := self.world.settings[setting.control]) != plain(setting.value):
            raise RefusedError(f"it is at {held}")
        return b""

    def close(self):
        pass
