"""Seeded benches, test plans and boards. Every contender gets the same ones."""

import json
import random
import zlib
from dataclasses import dataclass, field

COMMAND_S = 0.002
# The range of one reading's time in seconds, and its relative accuracy.
INSTRUMENTS = {
    "supply": ((0.015, 0.04), 0.002),
    "load": ((0.01, 0.025), 0.002),
    "daq": ((0.005, 0.012), 0.005),
    "dmm": ((0.08, 0.16), 0.0001),
    "scope": ((0.04, 0.12), 0.01),
}
# Who can read a quantity of each kind, how common it is, and its usual tolerances.
KINDS = (
    (("daq", "dmm"), 45, (0.05, 0.02, 0.01, 0.003)),
    (("supply",), 15, (0.1, 0.05)),
    (("load",), 15, (0.05, 0.02)),
    (("scope",), 15, (0.2, 0.1)),
    (("dmm",), 10, (0.01, 0.001)),
)
POWER = {"volts": 12, "output": 1}
NOMINAL = 5.0


@dataclass(frozen=True)
class Channel:
    device: str
    quantity: str
    seconds: float
    accuracy: float
    relay_s: float = 0.0
    """The settling of the multiplexer that it is read through."""

    def shows(self, value):
        """Its error is within half of its accuracy, and the same for whoever asks."""
        error = zlib.crc32(f"{self.device} {value}".encode()) / 2**32 - 0.5
        return round(value * (1 + self.accuracy * error), 7)

    @property
    def cost_s(self):
        return self.seconds + (self.relay_s + COMMAND_S if self.relay_s else 0)


@dataclass(frozen=True)
class Claim:
    name: str
    amps: int
    channels: tuple
    low: float
    high: float
    assumes: tuple = ()
    weight: float = 1.0
    """Its share of the faults."""

    @property
    def tolerance(self):
        return (self.high - self.low) / (self.high + self.low)

    @property
    def key(self):
        return self.channels[0].quantity, self.amps


@dataclass(frozen=True)
class Board:
    values: dict
    """By quantity and load."""
    is_good: bool = True
    causes: frozenset = frozenset()


@dataclass
class Workload:
    claims: list
    controls: dict
    """By name, the device and the settling time."""
    history: list = field(default_factory=list)
    """The boards that came before, and are not timed."""
    boards: list = field(default_factory=list)

    @property
    def channels(self):
        claims = (each for claim in self.claims for each in (claim, *claim.assumes))
        return [*dict.fromkeys(channel for claim in claims for channel in claim.channels)]

    @property
    def devices(self):
        owners = [device for device, _ in self.controls.values()]
        return [*dict.fromkeys([*(channel.device for channel in self.channels), *owners])]

    def rig(self, folder):
        devices = {
            name: {
                "driver": "serial",
                "port": str(folder / name),
                "identify": {"query": "*IDN?", "expect": "ACME"},
                "observe": {},
                "act": {},
            }
            for name in self.devices
        }
        for name, (device, settle_s) in self.controls.items():
            keys = {"command": f"{name} {{value}}", "range": [0, 99], "safe": 0}
            devices[device]["act"][name] = keys | {"settle": f"{settle_s} s"}
        for c in self.channels:
            keys = {"query": f"{c.quantity}?", "unit": "V", "accuracy": f"{100 * c.accuracy:g} %"}
            devices[c.device]["observe"][c.quantity] = keys
            if c.relay_s:
                keys["via"] = {"relay": c.quantity}
                relay = {
                    "choices": {"none": "relay none"},
                    "safe": "none",
                    "settle": f"{c.relay_s} s",
                }
                relay = devices[c.device]["act"].setdefault("relay", relay)
                relay["choices"][c.quantity] = f"relay {c.quantity}"
        return json.dumps({"devices": devices}, indent=1)

    def task(self, *, any_order=False):
        """The claims are written grouped by load, as the grouped peers have them."""

        def written(claim):
            keys = {"check": f"{claim.low} V <= {claim.key[0]} <= {claim.high} V"}
            keys |= {"given": {"amps": claim.amps}} if self.controls else {}
            assumes = {each.name: written(each)["check"] for each in claim.assumes}
            return keys | ({"assumes": assumes} if assumes else {})

        # No patterns, since no peer looks for causes that it was not told of.
        top = {"budget": "600 s", "patterns": [], "given": POWER if self.controls else {}}
        top |= {"order": "any"} if any_order else {}
        claims = {claim.name: written(claim) for claim in self.claims}
        return json.dumps(top | {"claims": claims}, indent=1)

    @property
    def safe_start_s(self):
        return max(settle_s for _, settle_s in self.controls.values())

    def limit_s(self, board):
        """A good board's time for a program that costs nothing and knows which channel decides."""
        busy_s, relays_s = {}, {}
        for claim in self.claims:
            shown = {c: c.shows(board.values[claim.key]) for c in claim.channels}
            channels = [
                c for c, v in shown.items() if c.accuracy * v <= min(v - claim.low, claim.high - v)
            ]
            channel = min(channels, key=lambda channel: channel.cost_s)
            devices = busy_s.setdefault(claim.amps, {})
            work_s = channel.seconds + channel.relay_s
            devices[channel.device] = devices.get(channel.device, 0) + work_s
            relays_s[claim.amps, channel.device] = channel.relay_s
        for (amps, device), relay_s in relays_s.items():  # the first is switched during the set-up
            busy_s[amps][device] -= relay_s
        changes = dict.fromkeys(POWER, 1) | {"amps": len(busy_s.keys() - {0})}
        setting_s = sum(changes[name] * settle_s for name, (_, settle_s) in self.controls.items())
        return setting_s + sum(max(devices.values()) for devices in busy_s.values())


def board(seed, claims, *, loads=3, faulty=False, assumes=0, speed=1.0, only=None):
    """`speed` scales the instruments, and `only` has one of them read everything."""
    rng = random.Random(f"{seed} {claims} {faulty} {assumes} {only}")
    seconds = {name: rng.uniform(*span) / speed for name, (span, _) in INSTRUMENTS.items()}
    relay_s = round(rng.uniform(0.01, 0.02) / speed, 5)

    def quantity(name):
        devices, _, tolerances = rng.choices(KINDS, [kind[1] for kind in KINDS])[0]
        channels = tuple(
            Channel(d, name, seconds[d], INSTRUMENTS[d][1], relay_s * (d == "dmm"))
            for d in ((only,) if only else devices)
        )
        return channels, 0.05 if only else rng.choice(tolerances)

    def claim(name, amps, channels, tolerance, **keys):
        limits = (round(NOMINAL * (1 + side * tolerance), 6) for side in (-1, 1))
        return Claim(name, amps, channels, *limits, **keys)

    points = [quantity(f"q{n}") for n in range(-(-claims // loads))]
    nodes = [[quantity(f"n{n}_{k}") for k in range(assumes)] for n in range(len(points))]
    ranks = rng.sample(range(1, claims + 1), claims)  # a few claims catch most faults
    plan = []
    for number in range(claims):
        amps, index = divmod(number, len(points))
        under = (claim(f"c{number} k{k}", amps, *node) for k, node in enumerate(nodes[index]))
        keys = {"assumes": tuple(under), "weight": ranks[number] ** -1.3}
        plan.append(claim(f"c{number}", amps, *points[index], **keys))
    controls = {
        "volts": ("supply", round(rng.uniform(0.03, 0.08), 3)),
        "output": ("supply", round(rng.uniform(0.03, 0.1), 3)),
        "amps": ("load", round(rng.uniform(0.05, 0.2), 3)),
    }
    workload = Workload(plan, {} if only else controls)
    if faulty:
        workload.history = [_sample(rng, plan, number % 4 > 0) for number in range(12)]
        workload.boards = [_sample(rng, plan, True) for _ in range(8)]
    else:
        workload.history = [_sample(rng, plan, False)]
        workload.boards = [_sample(rng, plan, False) for _ in range(1 if claims > 100 else 2)]
    return workload


def _sample(rng, plan, is_faulty):
    def off(claim):
        return NOMINAL * (1 + rng.choice((-1, 1)) * claim.tolerance * rng.uniform(1.5, 4))

    values = {
        claim.key: NOMINAL * (1 + claim.tolerance * max(-0.7, min(0.7, rng.gauss(0, 0.25))))
        for top in plan
        for claim in (top, *top.assumes)
    }
    if not is_faulty:
        return Board(values)
    (broken,) = rng.choices(plan, [claim.weight for claim in plan])
    cause = rng.randrange(len(broken.assumes)) if broken.assumes else None
    alike = [claim for claim in plan if claim.key[0] == broken.key[0]]
    causes = set()
    for claim in alike if rng.random() < 0.5 else [broken]:  # at every load, or at one
        values[claim.key] = off(claim)
        if cause is not None:
            values[claim.assumes[cause].key] = off(claim.assumes[cause])
            causes.add(claim.assumes[cause].name)
    return Board(values, False, frozenset(causes))


SERIAL = {
    "good board, 10 claims": lambda seed: board(seed, 10),
    "good board, 33 claims": lambda seed: board(seed, 33),
    "good board, 120 claims": lambda seed: board(seed, 120),
    "faulty boards, 10 claims": lambda seed: board(seed, 10, faulty=True),
    "faulty boards, 33 claims": lambda seed: board(seed, 33, faulty=True),
    "diagnosis, 33 claims": lambda seed: board(seed, 33, faulty=True, assumes=6),
    "one instrument, good, 30 claims": lambda seed: board(seed, 30, loads=1, only="supply"),
    "one instrument, faulty, 30 claims": lambda seed: board(
        seed, 30, loads=1, only="supply", faulty=True
    ),
    "instant readings, 1,000 claims": lambda seed: board(
        seed, 1000, loads=1, only="daq", speed=float("inf")
    ),
    "quick instruments, 10,000 claims": lambda seed: board(seed, 10_000, speed=50),
}
