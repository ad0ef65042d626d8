"""Seeded random rigs, boards and tasks, with an oracle that shares no code with the core."""

import json
import random
from dataclasses import dataclass
from itertools import product

TASK = ""
"""Stands for the task among the names of claims."""
LEVELS = [0, 1, 2, 3]
MARGINS = [3, 0.6, 0.6, 0.6, 0.3, 0.3, 0.03, 0.0005, -0.0005, -0.03, -1]


@dataclass
class Claim:
    keys: dict
    holds: object
    """A function of the true quantities."""


class Case:
    def __init__(self, seed, *, powered=False):
        """With `powered`, the task's `given` takes every control away from safe, and all settings
        are written in one order."""
        self._is_powered = powered
        self.random = rng = random.Random(seed)
        self.health = rng.choice([0, 0.5, 0.9])
        self.controls = [f"c{n}" for n in range(rng.randint(1, 3))]
        self.weights = {
            f"q{n}": [rng.uniform(-2, 2) for _ in range(len(self.controls) + 1)]
            for n in range(rng.randint(1, 4))
        }
        self.error, self.latency = {}, {}
        self.rig = json.dumps({"devices": self._devices()})
        self.given = self._settings()
        if powered:
            self.given = {control: rng.choice(LEVELS[1:]) for control in self.controls}
        # The claims are made to fit `fitting`, so a remedy that restores it often works.
        self.fitting = self.given | (self._settings() if rng.random() < 0.4 else {})
        self.claims = {}
        for number in range(rng.randint(1, 5)):
            self.claims[f"claim {number}"] = self._claim(self.fitting, depth=0)
        self.whole = self._comparison(self.fitting) if rng.random() < 0.3 else None
        # Or most runs would end by themselves within the time allowed for making safe.
        if powered and rng.random() < 0.4 and "sweep" not in (keys := self.claims["claim 0"].keys):
            keys["hold"] = "2.5 s"

    def truth(self, settings):
        levels = [1, *(settings.get(control, 0) for control in self.controls)]
        return {
            quantity: round(sum(w * x for w, x in zip(weights, levels, strict=True)), 6)
            for quantity, weights in self.weights.items()
        }

    def task(self, budget_s):
        claims = {name: claim.keys for name, claim in self.claims.items()}
        task = {"budget": f"{budget_s} s", "given": volts(self.given), "claims": claims}
        return json.dumps(task | ({"check": self.whole[0]} if self.whole else {}))

    def satisfied(self, repairs=()):
        remedies = self._remedies(repairs)
        of_task = self.given | remedies.get(TASK, {})
        for name, claim in self.claims.items():
            own = {control: amount(text) for control, text in claim.keys.get("given", {}).items()}
            given = own if claim.keys.get("gate") else of_task | own | remedies.get(name, {})
            sweep = claim.keys.get("sweep", {})
            for point in product(*sweep.values()):
                swept = dict(zip(sweep, map(amount, point), strict=True))
                if not claim.holds(self.truth(given | swept)):
                    return False
        return not self.whole or self.whole[1](self.truth(of_task))

    def _remedies(self, repairs):
        """Return what the remedies put in place of each `given`, by the name of its claim.

        A remedy replaces a setting where that came from, for its own claim and the one above.
        """
        written = {name: claim.keys for name, claim in self.claims.items()}
        lineages, remedies = dict(_lineages(written)), {}
        for repair in repairs:
            lineage = lineages[repair["claim"]]
            for control, text in repair["settings"].items():
                for line in (lineage, lineage[1:] or lineage):
                    source = next((name for name, given in line if control in given), TASK)
                    remedies.setdefault(source, {})[control] = amount(text)
        return remedies

    def _devices(self):
        rng = self.random
        devices = {}
        for number in range(rng.randint(1, 3)):
            name = f"d{number}"
            identify = {"query": "*IDN?", "expect": name}
            devices[name] = {"driver": "serial", "port": name, "identify": identify}
            mux = {"choices": {q: q for q in (*self.weights, "none")}, "safe": "none"}
            devices[name] |= {"observe": {}, "act": {f"mux{number}": mux}}
        for control in self.controls:
            rng.choice(list(devices.values()))["act"][control] = {
                "command": f"{control} {{value}}",
                "unit": "V",
                "range": ["0 V", "3 V"],
                "safe": "0 V",
                "settle": f"{rng.choice([0, 20, 200])} ms",
            }
        for quantity in self.weights:
            for name in rng.sample(list(devices), rng.randint(1, len(devices))):
                accuracy = rng.choice([0.001, 0.05, 0.05, 0.5])
                channel = {"query": "READ?", "unit": "V", "accuracy": f"{accuracy} V"}
                if rng.random() < 0.3:
                    channel["via"] = {f"mux{rng.randrange(len(devices))}": quantity}
                devices[name]["observe"][quantity] = channel
                self.error[f"{name}.{quantity}"] = rng.uniform(-0.999, 0.999) * accuracy
                self.latency[f"{name}.{quantity}"] = rng.choice([0.001, 0.02, 0.3])
        return devices

    def _settings(self):
        chosen = self.random.sample(self.controls, self.random.randint(0, len(self.controls)))
        chosen = sorted(chosen) if self._is_powered else chosen
        return {control: self.random.choice(LEVELS) for control in chosen}

    def _comparison(self, settings):
        """Mostly true in `settings`, and often close to its limit."""
        rng, truth = self.random, self.truth(settings)
        a, b = rng.choice(list(truth)), rng.choice(list(truth))
        margin = 9 if rng.random() < self.health else rng.choice(MARGINS)
        form = rng.randrange(5)
        if form == 0:
            limit = round(truth[a] + margin, 5)
            return f"{a} <= {limit} V", lambda t: t[a] <= limit
        if form == 1:
            limit = round(abs(truth[a] - truth[b]) + margin, 5)
            return f"abs({a} - {b}) < {limit} V", lambda t: abs(t[a] - t[b]) < limit
        if form == 2:
            centre = round(truth[a] + 10 - margin, 5)
            return f"{a} within 10 V of {centre} V", lambda t: abs(t[a] - centre) <= 10
        if form == 3:
            limit = round(truth[a] * truth[b] + margin, 5)
            return f"not {a} * {b} > {limit} V^2", lambda t: t[a] * t[b] <= limit
        (left, p), (right, q) = self._comparison(settings), self._comparison(settings)
        if rng.random() < 0.5:
            return f"({left}) or ({right})", lambda t: p(t) or q(t)
        return f"({left}) and ({right})", lambda t: p(t) and q(t)

    def _claim(self, inherited, depth):
        rng, keys = self.random, {}
        own = self._settings() if rng.random() < 0.5 else {}
        if depth == 0 and rng.random() < 0.15:
            keys["gate"], inherited = True, {}
            own = dict.fromkeys(self.controls, 0) | own if self._is_powered else own
        elif depth == 0 and self.claims and rng.random() < 0.2:
            keys["after"] = rng.choice(list(self.claims))
        settings = inherited | own
        if (free := [c for c in self.controls if c not in own]) and rng.random() < 0.3:
            keys["sweep"] = {rng.choice(free): [f"{v} V" for v in rng.sample(LEVELS, 3)]}
        if rng.random() < 0.15:
            keys["valid_if"] = self._comparison(settings)[0]
        if depth < 2 and rng.random() < 0.5:
            count = rng.randint(1, 3)
            keys["assumes"] = {
                f"k{rng.getrandbits(40)}": self._claim(settings, depth + 1).keys
                for _ in range(count)
            }
        if rng.random() < 0.5:
            keys["remedy"] = volts(self.fitting if rng.random() < 0.7 else self._settings())
        keys["check"], holds = self._comparison(settings)
        return Claim(keys | {"given": volts(own)}, holds)


def _lineages(claims, above=()):
    """Yield each claim's name, with the name and `given` of itself and of each claim above it."""
    for name, keys in claims.items():
        yield name, (lineage := ((name, keys["given"]), *above))
        yield from _lineages(keys.get("assumes", {}), lineage)


def volts(settings):
    return {control: f"{level} V" for control, level in settings.items()}


def amount(text):
    return float(text.removesuffix(" V"))
