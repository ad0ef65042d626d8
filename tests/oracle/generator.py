"""Draws an episode from a seed: a rig, a good or faulty subject, a task, and how it is run.

A task's limits are fitted to what a good board shows when the task is performed as written, as
an engineer would fit them. Nothing here knows what the solver does.
"""

import math
import random
from dataclasses import dataclass, field, replace

from oracle.checks import TOTALS, Band, Joined, Term, Word
from oracle.person import QUICK, SLOW, Person
from oracle.rigs import HOLD, UNITS, WORDS, Channel, Control, Interlock, Rig
from oracle.subjects import Subject, Traits
from oracle.tasks import WHOLE, Claim, Task
from oracle.ways import keeps_interlocks, phases

LINKS = ("serial", "modbus", "ros")
_FEATURES = ("load", "latch", "gripper", "press", "heater", "rail", "bias", "drive", "mux", "ohms")
_VALUES = {
    "volts": (7.0, 7.0, 9.0, 12.0, 12.0, 24.0, 5.0), "limit": (2.5, 3.0), "output": ("on", "off"),
    "load": (0.0, 0.1, 0.5, 1.0, 2.0), "bias": (-3.0, -1.0, 2.0, 4.0), "wire": ("open", "closed"),
    "gripper": ("open", "closed"), "pump": ("on",),
}  # fmt: skip
_SHOWS = {
    "volts": "vout", "load": "vout", "wire": "flag", "gripper": "grip", "bias": "offset",
    "heater": "temp", "rail": "vout", "press": "strokes", "speed": "clearance", "output": "aux",
}  # fmt: skip
_MARGINS = {"V": 0.25, "A": 0.05, "degC": 5.0, "ohm": 300.0, "": 0.5, "m": 0.025, "W": 1.0}


@dataclass
class Episode:
    seed: int
    rig: Rig
    task: Task
    traits: Traits
    left_behind: dict
    repair: bool = False
    settle_all: bool = False
    stored: bool = False
    """It is run on a store, and audited."""
    earlier: list = field(default_factory=list)
    """The runs already in that store: a task, and another board's traits or None for this one."""
    interrupted_at: float | None = None
    """The share of the run after which it is interrupted, to be resumed."""

    def subject(self, traits=None):
        return Subject(traits or self.traits, self.rig, self.left_behind)

    @property
    def has_tripping_supply(self):
        return self.traits.trips_after_s < math.inf

    @property
    def settings(self):
        """What each control is at before the run."""
        resting = {c.name: "open" if c.safe == HOLD else c.safe for c in self.rig.controls.values()}
        return resting | self.left_behind


def draw(seed, *, real=False):
    rng = random.Random(f"{'real' if real else 'virtual'} {seed}")
    link = LINKS[seed % len(LINKS)] if real else None
    features = set(rng.sample(_FEATURES, rng.randint(1, 4)))
    features |= {"modbus": {"load"}, "ros": {"drive"}}.get(link, set())
    any_order = rng.random() < 0.12 and link != "ros"
    if any_order:
        features -= {"gripper", "heater", "drive"}
    rig, good = _rig(rng, features, link), _good_board(rng, any_order)
    writer = _Writer(rng, rig, good, any_order, real=real)
    task = writer.task("the board works")
    traits = _board(rng, good, rig, task)
    episode = Episode(seed, rig, task, traits, _left_behind(rng, rig, task))
    episode.settle_all = rng.random() < 0.45
    episode.repair = rng.random() < (0.7 if any(u.remedy for u in task.units()) else 0.1)
    use = rng.random()
    episode.stored = real or use < 0.07
    if not real and use < 0.03:
        episode.interrupted_at, episode.repair = rng.random(), False
    elif not real and use < 0.06:
        episode.left_behind = {}
        other = writer.task("another task")
        for _ in range(rng.randint(1, 3)):
            earlier = rng.choice([task, task, other])
            episode.earlier.append((earlier, _board(rng, good, rig, earlier, faulty_share=0.9)))
        if rng.random() < 0.4:
            episode.earlier.append((rng.choice([task, other]), None))
    return episode


def _rig(rng, features, link):
    controls, channels, interlocks = {}, [], []
    latencies = (0.005, 0.02) if link else (0.005, 0.02, 0.03, 0.05, 0.05, 0.08)
    latency = {name: rng.choice(latencies) for name in ("supply", "eload", "fixture", "daq")}
    latency["meter"] = rng.choice((0.02, 0.05) if link else (0.02, 0.1, 0.1, 0.6))
    latency["sensors"] = latency["base"] = 0.02

    def control(name, device, safe, *settles, **keys):
        settle_s = rng.choice(settles or ((0, 0.02, 0.05) if link else (0, 0.02, 0.05, 0.2)))
        controls[name] = Control(name, device, safe, settle_s, **keys)

    def channel(quantity, device, accuracy=0.0, **keys):
        error = round(rng.uniform(-0.8, 0.8) * accuracy, 4)
        channels.append(Channel(quantity, device, latency[device], accuracy, error, **keys))

    control("limit", "supply", 0.1, 0, unit="A", range=(0.1, 3))
    control("volts", "supply", 0.0, unit="V", range=(0, 30))
    control("output", "supply", "off", choices=("on", "off"), read_back=rng.random() < 0.3)
    samples = rng.choice({0.005: (1, 5, 20), 0.02: (1, 1, 5)}.get(latency["daq"], (1,)))
    channel("iin", "supply", 0.002)
    channel("vout", "daq", rng.choice((0.01, 0.04)), samples=samples)
    channel("aux", rng.choice(("daq", "daq", "fixture")), 0.02)
    channel("trim", "meter", 0.005, keeps=True)
    if "mux" in features:
        control(
            "tap",
            rng.choice(("meter", "mux")),
            "none",
            0.01,
            0.05,
            choices=("none", "a", "b"),
            routes=True,
        )
        channel("vin", "meter", 0.005, via={"tap": "a"})
        if rng.random() < 0.5:
            channel("vout", "meter", 0.002, via={"tap": "b"})
    else:
        channel("vin", rng.choice(("meter", "daq")), 0.02)
    if "ohms" in features:
        control("function", "meter", "dc", 0.02, 0.1, choices=("dc", "ohms"), routes=True)
        channel("ohms", "meter", 5.0, via={"function": "ohms"})
        text = 'not (output == "on" and function == "ohms")'
        interlocks.append(
            Interlock(text, ("output", "function"), lambda *now: now != ("on", "ohms"))
        )
    if "load" in features:
        control("load", "eload", 0.0, unit="A", range=(0, 3))
        channel("vout", "eload", 0.06)
    if features & {"load", "heater"}:
        channel("temp", "sensors", 0.5)
    if "bias" in features:
        control("bias", rng.choice(("supply", "fixture")), 0.0, unit="V", range=(-5, 5))
        channel("offset", "daq", 0.01)
    if "latch" in features:
        control("wire", "fixture", "closed", choices=("closed", "open"))
        channel("flag", "fixture")
    if "gripper" in features:
        control("gripper", "fixture", HOLD, choices=("open", "closed"))
        channel("grip", "fixture")
    if "press" in features:
        control("press", "fixture", "up", choices=("up", "down"))
        channel("strokes", "fixture", keeps=rng.random() < 0.5)
    if "heater" in features:
        control("pump", rng.choice(("oven", "fixture")), "off", choices=("on", "off"))
        control(
            "heater",
            "oven",
            "off",
            *((0.05, 0.3) if link else (0.05, 0.5, 2.0)),
            choices=("on", "off"),
        )
        text = 'heater == "off" or pump == "on"'
        interlocks.append(Interlock(text, ("heater", "pump"), lambda *now: now != ("on", "off")))
    if "rail" in features:
        control("rail", "fixture", "none", choices=("none", "logic", "motor"))
        if rng.random() < 0.4:
            text = 'rail != "motor" or volts >= 10 V'
            interlocks.append(
                Interlock(text, ("rail", "volts"), lambda r, v: r != "motor" or v >= 10)
            )
    if "drive" in features:
        control("speed", "base", 0.0, 0, unit="m/s", range=(-0.5, 0.5), max_time_s=3.0)
        for quantity in ("clearance", "travel"):
            channel(quantity, "base" if link == "ros" else "sensors", 0.002)
    drivers = {"modbus": {"eload": "modbus"}, "ros": {"base": "ros"}}.get(link, {})
    return Rig(controls, channels, interlocks, drivers, slack_s=0.25 if link else 0.01)


def _good_board(rng, any_order):
    if any_order:
        return Traits()
    starts_v, stops_v = rng.choice([(6.5, 6.5), (6.5, 4.5), (8.0, 6.0)])
    return Traits(
        starts_v=starts_v,
        stops_v=stops_v,
        boot_s=rng.choice((0, 0, 0, 0.15)),
        fuse_w=rng.choice((math.inf, 30.0)),
        logic_burns=True,
        latch=rng.choice(("none", "none", "power")),
        thermal_s=rng.choice((3.0, 8.0)),
        wall_m=rng.choice((0.55, 0.7, 1.5)),
    )


def _board(rng, good, rig, task, faulty_share=0.62):
    """Return the good board, or one with a fault in something that the task looks at."""
    read = {quantity for claim in task.claims for quantity in claim.quantities}
    faults = {
        "vout": [{"reference_v": 4.2}, {"lead_ohm": 3.0}, {"breaks_above_v": 15.0}],
        "vin": [{"lead_ohm": 3.0}],
        "iin": [{"input_ohm": 20.0}],
        "ohms": [{"input_ohm": 20.0}],
        "trim": [{"trim_v": rng.choice((0.5, 2.0))}],
        "offset": [{"gain": 0.1}],
        "strokes": [{"most_strokes": rng.randint(0, 1)}],
        "temp": [{"kelvin_per_w": 4.0}],
        "aux": [{"starts_v": 10.0, "stops_v": 10.0}],
    }
    if not task.any_order:
        for rail in ("vout", "aux"):
            timing = rng.uniform(0.1, 1.5), rng.choice((0.1, 0.3, 0.6, 2.0))
            watched = any(c.for_s and rail in c.quantities for c in task.claims)
            faults[rail] += [{"dropout": (rail, *timing)}] * (4 if watched else 0)
            faults[rail] += [
                {"starts_v": rng.choice((8.0, 10.0)), "stops_v": 6.0},
                {"fuse_w": 10.0},
            ]
        faults["vout"] += [{"folds_above": 30.0, "kelvin_per_w": 4.0}]
        faults["aux"] += [{"boot_s": rng.choice((0.7, 1.0, 5.0))}] * 2
        faults["flag"] = [
            {"latch": "ever"},
            {"latch": "none" if good.latch == "power" else "power"},
        ] * 2
        faults["grip"] = [{"jams": True}] * 4
        faults["clearance"] = [{"traction": 0.4}, {"traction": 0.75}, {"wall_m": 0.3}] * 2
    traits, choices = (
        good,
        [fault for quantity in sorted(read) for fault in faults.get(quantity, ())],
    )
    if choices and rng.random() < faulty_share:
        for fault in rng.choices(choices, k=rng.choice((1, 2, 2))):
            traits = replace(traits, **fault)
    if rig.controls["output"].read_back and not task.any_order and rng.random() < 0.25:
        traits = replace(traits, trips_after_s=rng.uniform(0.3, 2.0))
    return traits


def _left_behind(rng, rig, task):
    instruments = {rig.controls[name].device for name in task.named()}
    left = {"volts": 24.0, "load": 2.0, "bias": 4.0, "wire": "open", "function": "ohms", "tap": "b"}
    if rng.random() < 0.6:
        return {}
    return {
        name: value
        for name, value in left.items()
        if (control := rig.controls.get(name))
        and (control.routes or control.device in instruments)
        and rng.random() < 0.6
    }


class _Writer:
    """Writes tasks for one rig."""

    def __init__(self, rng, rig, good, any_order, *, real):
        self._rng, self._rig, self._good = rng, rig, good
        self._any_order, self._real = any_order, real
        self._order, self._given = [], {}

    def _chance(self, share):
        return self._rng.random() < share

    def task(self, goal):
        while not self._is_lawful(task := self._outline(goal)):
            pass
        self._fit(task)
        return task

    def _outline(self, goal):
        rng, rig = self._rng, self._rig
        power = rng.choice([["limit", "volts", "output"], ["volts", "output"], ["output", "volts"]])
        others = [c for c in rig.safe if c not in (*power, "limit", "heater")]
        others += ["gripper"] * ("gripper" in rig.controls)
        rng.shuffle(others)
        self._given = {name: self._value(name) for name in power} | {"output": "on"}
        if self._chance(0.1):
            self._given = {}
        elif "load" in others and self._chance(0.5):
            self._given["load"] = self._value("load")
        order = [*dict.fromkeys((*self._given, *power, *others, *rig.controls))]
        self._order = sorted(order, key=lambda name: name == "heater")
        claims = [self._gate(n) for n in range(rng.choice((0, 0, 0, 1, 1, 2)))]
        if "speed" in rig.controls and self._chance(0.6):
            claims.append(Claim("room ahead", Band(Term("clearance", "m"), 0.5), gate=True))
        for number in range(rng.randint(1, 3 if self._real else 5)):
            claim = self._claim(f"claim {number}", claims)
            claims.append(claim)
        if rig.drivers.get("base") and not any("speed" in claim.do for claim in claims):
            claims.append(self._action(Claim("moves"), "speed"))
        self._chain(claims)
        task = Task(goal, claims, self._order, self._given, any_order=self._any_order)
        if self._chance(0.15):
            task.check = self._blank(rng.choice(("vout", "iin")))
        if self._chance(0.25):
            task.record = tuple(rng.sample(("vout", "iin", "vin"), rng.randint(1, 2)))
        if self._chance(0.15):
            task.needs = (rng.choice([q for q in ("trim", "ohms") if q in rig.channels_of]),)
        if self._chance(0.3):
            permits = {"volts": (6.0, 12.0), "load": (0.0, 2.0)}
            task.permit = {
                c: permits[c] for c in permits if c in task.named() and self._chance(0.7)
            }
        return task

    def _value(self, control):
        return self._rng.choice(_VALUES[control])

    def _sorted(self, settings):
        return {name: settings[name] for name in sorted(settings, key=self._order.index)}

    def _blank(self, quantity, form="value"):
        """Return a check of that quantity whose limits are yet to be fitted."""
        if quantity in WORDS:
            return Word(quantity, WORDS[quantity][0])
        return Band(Term(quantity, "W" if form == "power" else UNITS[quantity], form))

    def _gate(self, number):
        claim = Claim(f"gate {number}", gate=True)
        if "ohms" in self._rig.channels_of and self._chance(0.7):
            claim.check = self._blank("ohms")
        elif self._given and self._chance(0.35):
            claim.given, claim.check = dict(self._given), self._blank("vin")
            claim.hold_s = self._rng.choice((0, 0, 0.3 if self._real else 1.2))
        else:
            claim.given = self._sorted({"volts": 3.0, "output": "on"})
            claim.check = self._blank("iin")
        if self._chance(0.2):
            claim.assumes = (Claim(f"under gate {number}", self._blank("trim")),)
        return claim

    def _claim(self, name, earlier):
        rng, rig, claim = self._rng, self._rig, Claim(name)
        movable = [
            c
            for c in ("volts", "load", "wire", "gripper", "bias", "rail", "heater")
            if c in rig.controls
        ]
        moved = rng.choice(movable + movable[1:])
        given = {} if self._given else {"volts": self._value("volts"), "output": "on"}
        if earlier and not earlier[-1].gate and self._chance(0.25):
            given = dict(earlier[-1].given)
        elif moved == "rail":
            given |= rng.choice([{"rail": "motor", "volts": 24.0}, {"rail": "logic", "volts": 7.0}])
        elif moved == "heater":
            given |= rng.choice([{"pump": "on", "heater": "on"}, {"pump": "on"}, {"heater": "off"}])
        elif self._chance(0.85):
            given[moved] = self._value(moved)
            if moved == "load" and self._chance(0.5):
                given |= rng.choice([{"volts": 9.0, "load": 2.0}, {"volts": 24.0, "load": 0.1}])
        if self._chance(0.04):
            given["output"] = "off"
        claim.given = self._sorted(given)
        readable = [q for q in rig.channels_of if q not in ("ohms", "travel", "temp")]
        quantity = _SHOWS[moved] if self._chance(0.65) else rng.choice([*readable, "aux"])
        if moved == "load" and self._chance(0.2):
            quantity = "temp"
        claim.check, kind = self._blank(quantity), rng.random()
        actions = [c for c in ("press", "heater", "speed", "speed") if c in rig.controls]
        if kind < (0.3 if actions else 0.04) and not (self._any_order and not actions):
            self._action(claim, rng.choice(actions + ["output"] * (not self._any_order)))
        elif kind > 0.75:
            self._sweep(claim, moved if moved in _VALUES else "volts")
        elif self._chance(0.15):
            other = (
                self._blank("iin", "power")
                if self._chance(0.3)
                else self._blank(rng.choice(readable))
            )
            claim.check = Joined(rng.choice(("and", "and", "or")), (claim.check, other))
        self._time(claim)
        if not (claim.watch_s or claim.is_total) and self._chance(0.1):
            claim.valid_if = Band(Term("vin", "V"), rng.choice((2.0, 2.0, 2.0, 8.0)))
        if self._chance(0.1):
            claim.record = (rng.choice(("iin", "vin", "aux")),)
        if self._chance(0.35):
            claim.assumes = tuple(
                self._assumption(f"{name} needs {n}", claim) for n in range(rng.randint(1, 2))
            )
        return claim

    def _action(self, claim, control):
        rng = self._rng
        claim.repeatable = self._chance(0.5)
        if control == "press":
            claim.do, claim.do_s = {"press": "down"}, rng.choice((0, 0.3))
            claim.check = self._blank("strokes", rng.choice(("change", "change", "value")))
            if "load" in self._rig.controls and not claim.do_s and self._chance(0.3):
                if "load" not in self._given | claim.given:
                    claim.do = self._sorted(claim.do | {"load": 0.5})
            elif claim.repeatable and self._chance(0.3):
                claim.sweep = {"volts": [9.0, 12.0]}
                claim.given.pop("volts", None)
        elif control == "heater":
            claim.given = self._sorted(
                {c: v for c, v in claim.given.items() if c != "heater"} | {"pump": "on"}
            )
            claim.do, claim.do_s = {"heater": "on"}, rng.choice((0.1, 0.5, 1.0))
            if self._chance(0.5):
                claim.do_s, claim.until = (
                    1.5 if self._real else 4.0,
                    Band(Term("temp", "degC"), 45.0),
                )
            claim.check = self._blank("temp", rng.choice(("change", "value")))
        elif control == "speed":
            claim.do, claim.do_s = {"speed": rng.choice((0.2, 0.3))}, rng.choice((0.6, 1.0))
            if self._chance(0.5):
                claim.until = Band(Term("clearance", "m"), high=rng.choice((0.15, 0.42)))
            claim.check = self._blank("clearance", "change")
        else:
            claim.do, claim.do_s = {"output": "off"}, 0.3
            claim.check = self._blank("flag" if "wire" in self._rig.controls else "aux")
        return claim

    def _sweep(self, claim, control):
        rng = self._rng
        first, second = rng.sample(sorted(set(_VALUES[control])), 2)
        shapes = [[first, second], [first, second, first], [first, second, self._value(control)]]
        sweep = {control: rng.choice(shapes)}
        if control != "volts" and not self._real and self._chance(0.25):
            sweep["volts"] = [9.0, 12.0]
        claim.sweep = self._sorted(sweep)
        claim.given = {c: value for c, value in claim.given.items() if c not in sweep}
        quantity = claim.check.quantities[0]
        if quantity in WORDS:
            claim.check = self._blank("vout")
        elif self._chance(0.35):
            claim.check = self._blank(quantity, rng.choice(TOTALS))

    def _time(self, claim):
        rng, scale = self._rng, 0.4 if self._real else 1.0
        if self._chance(0.2):
            claim.hold_s = scale * rng.choice((0.3, 1.0, 2.0))
        if claim.is_total or not self._chance(0.12 if claim.sweep or claim.do else 0.33):
            return
        if not (claim.do or claim.sweep) and self._chance(0.6):
            claim.check = self._blank(rng.choice(("vout", "aux", "aux")))
        kind = rng.random()
        if kind < 0.65:
            claim.for_s = scale * rng.choice((0.5, 1.0, 2.0))
        if kind > 0.5:
            claim.eventually_s = 2.0 if self._real else rng.choice((0.3, 0.5, 1.0, 2.0))
            # An engineer leaves the instruments time to see it.
            channels = (c for q in claim.quantities for c in self._rig.channels_of[q])
            reading_s = sum(map(self._rig.reading_s, channels))
            claim.eventually_s = max(claim.eventually_s, round(5 * reading_s, 1))

    def _assumption(self, name, parent, depth=0):
        rng = self._rng
        claim = Claim(name, self._blank(rng.choice(("vin", "iin", "trim"))))
        settings = self._given | parent.given
        mendable = [c for c in ("volts", "load") if c in settings and c not in parent.sweep]
        if depth == 0 and mendable and self._chance(0.55):
            control = rng.choice(mendable)
            claim.remedy = {control: 12.0 if control == "volts" else 0.1}
            claim.check = (
                Band(Term("vin", "V"), 10.0)
                if control == "volts"
                else Band(Term("iin", "A"), high=0.3)
            )
        elif self._chance(0.5):
            control = rng.choice([c for c in ("volts", "load") if c in self._rig.controls])
            claim.given = {control: self._value(control)}
        if depth == 0 and not claim.remedy and self._chance(0.2):
            claim.assumes = (self._assumption(f"{name} too", parent, 1),)
        return claim

    def _chain(self, claims):
        rng, plain = self._rng, [claim for claim in claims if not claim.gate]
        if len(plain) > 1 and not any(claim.do for claim in plain) and self._chance(0.08):
            plain[0].after = (rng.choice(plain[1:]).name,)
        else:
            for number, claim in enumerate(plain[1:], 1):
                if self._chance(0.25):
                    claim.after = (rng.choice(plain[:number]).name,)
        if claims[0].gate and self._chance(0.2):
            claims.append(claims.pop(0))

    def _is_lawful(self, task):
        """Return whether every state keeps the interlocks, and is reached from safe within them."""
        rig, named = self._rig, set(task.named())
        for interlock in rig.interlocks:
            unnamed = {c for c in interlock.controls if not rig.controls[c].routes} - named
            if unnamed and named.intersection(interlock.controls):
                return False
        safe = rig.safe | {"gripper": "open"}
        for step in task.steps(rig):
            if any(step.state[control] == value for control, value in step.claim.do.items()):
                return False
            for unit in step.claim.family():
                state = step.state | (unit.given if unit is not step.claim else {})
                # A swept control is written behind the `given`.
                for order in (task.order, [*{**step.written, **unit.given, **state}]):
                    if not keeps_interlocks(rig, safe, phases(rig, safe, state, order)):
                        return False
        return True

    def _fit(self, task):
        rig, blank = self._rig, Episode(0, self._rig, task, self._good, {})
        seen = {}
        for pace in (QUICK, SLOW):
            lenient = [replace(claim, after=()) for claim in task.in_order()]
            person = Person(
                rig,
                replace(task, claims=lenient),
                blank.subject(),
                blank.settings,
                pace,
                settle_all=True,
            )
            for name, points in person.perform().seen.items():
                seen.setdefault(name, []).append(points)
        for claim in task.claims:
            claim.check = self._fitted(claim.check, seen.get(claim.name))
            for assumption in list(claim.family())[1:]:
                assumption.check = self._usual(assumption.check)
        task.check = task.check and self._fitted(task.check, seen.get(WHOLE))

    def _usual(self, check):
        """Return an assumption with limits from the data sheet."""
        if (check.low, check.high) != (-math.inf, math.inf):
            return check
        usual = {"vin": (6.0, math.inf), "iin": (-math.inf, 0.8), "trim": (1.0, 1.4)}
        return Band(check.term, *usual[check.term.quantity])

    def _fitted(self, check, performances):
        rng = self._rng
        if isinstance(check, Joined):
            return Joined(check.joint, tuple(self._fitted(p, performances) for p in check.parts))
        if isinstance(check, Word):
            return (
                Word(check.quantity, min(performances[0][0][check.quantity]))
                if performances
                else check
            )
        if (check.low, check.high) != (-math.inf, math.inf):
            return check
        term = check.term
        ranges = [
            term.range(point | {"points": points})
            for points in performances or ()
            for point in (points[-1:] if term.form in TOTALS else points)
        ] or [(0.0, 1.0)]
        margin = _MARGINS[term.unit]
        low, high = min(r[0] for r in ranges) - margin, max(r[1] for r in ranges) + margin
        if self._chance(0.04) and term.form != "spread":  # The limit asks too much of any board.
            low, high = high, high + 4 * margin
        elif self._chance(0.005) and term.unit:  # The limit lies within the accuracy.
            low += margin + self._rig.accuracy[term.quantity]
        sides = {"min": "low", "max": "high", "spread": "high"}.get(term.form)
        sides = sides or rng.choice(("both", "both", "both", "low"))
        return Band(
            term,
            -math.inf if sides == "high" else round(low, 3),
            math.inf if sides == "low" else round(high, 3),
        )
