"""A case's instruments as text on a line, with the faults that befall them. No clock is read here.

Whatever they hear and say is kept for the judge, who so needs to take nothing from the solver.
"""

import json
import random
from dataclasses import dataclass
from itertools import count

INSTRUMENT_FAULTS = ("late reply", "garbled reply", "hang", "unplug", "power cut", "restart")
SAFE = (0.0, "none")
BANNER, _COMMAND_S = "BOOTED", 0.002


@dataclass(frozen=True)
class Fault:
    kind: str
    line: int
    """It strikes as the bench hears this line, counted over all instruments."""
    after_s: float
    lasts_s: float
    awaits_reading: bool = False
    """It strikes at the first query for a reading from that line on."""


@dataclass(frozen=True)
class Command:
    at: float
    control: str
    value: float | str


@dataclass(frozen=True)
class Exchange:
    device: str
    began: float
    ended: float
    what: Command | bytes | None
    """A command, or the reply that held a reading."""


def draw_faults(rng, first, last, process_faults, only=None):
    """At most one to a process and two to instruments, and often one close behind another."""
    kinds = rng.choices(INSTRUMENT_FAULTS, k=rng.choice([0, 0, 1, 1, 2]))
    kinds += [rng.choice(process_faults)] * (not kinds or rng.random() < 0.5)
    faults, line = [], rng.randint(first, last)
    for kind in [only] if only else kinds:
        faults.append(
            Fault(kind, line, rng.uniform(0, 0.05), rng.uniform(0.2, 4), rng.random() < 0.4)
        )
        line = line + rng.randint(0, 3) if rng.random() < 0.7 else rng.randint(first, last)
    return faults


class Bench:
    def __init__(self, case, seed, faults=(), port=str):
        self.case, self.faults, self.exchanges = case, faults, []
        self.struck = []
        """Each fault that came about, with when."""
        self.faulty = set()
        """The instruments that one befell."""
        self.strike = lambda fault, now: None
        """Carries out a fault to a process."""
        self.unplug = lambda device, until: None
        self._random, self._lines = random.Random(seed), count(1)
        self._devices = json.loads(case.rig)["devices"]
        self.device_of = {c: name for name, keys in self._devices.items() for c in keys["act"]}
        self._history = {control: [] for control in self.device_of}
        for name, keys in self._devices.items():
            keys |= {"port": str(port(name)), "banner": BANNER}
            keys |= {"errors": "ERR?"} if self._random.random() < 0.3 else {}
            for quantity, channel in keys["observe"].items():
                channel["query"] = f"{quantity}?"
            for control, act in keys["act"].items():
                if "choices" in act:
                    act["choices"] = {word: f"{control} {word}" for word in act["choices"]}
        self.rig = json.dumps({"devices": self._devices})

    @property
    def names(self):
        return list(self._devices)

    @property
    def routing(self):
        """The multiplexers that some reading goes through."""
        channels = (c for keys in self._devices.values() for c in keys["observe"].values())
        return {mux for channel in channels for mux in channel.get("via", {})}

    @property
    def commands(self):
        return [each.what for each in self.exchanges if isinstance(each.what, Command)]

    def away(self):
        """The controls that are not safe, once all that was sent has been carried out."""
        return {c for c, past in self._history.items() if past and past[-1].value not in SAFE}

    def safe_since(self, control):
        past = self._history[control]
        last = max((n for n, each in enumerate(past) if each.value not in SAFE), default=None)
        return None if last is None or last + 1 == len(past) else past[last + 1].at

    def forget_the_past(self):
        """The settings stay, and lines are counted anew."""
        self.exchanges, self.struck, self._lines = [], [], count(1)
        self._history = {control: past[-1:] for control, past in self._history.items()}

    def hear(self, device, line, now):
        """Returns the instrument's reply, and when it has dealt with the line."""
        number, kinds = next(self._lines), {}
        due = [
            fault
            for fault in self.faults
            if fault.line <= number and (line.startswith("q") or not fault.awaits_reading)
        ]
        self.faults = [fault for fault in self.faults if fault not in due]
        for fault in due:
            self.struck.append((fault, now))
            kinds[fault.kind] = fault.lasts_s
            if fault.kind in INSTRUMENT_FAULTS:
                self.faulty.add(device)
            else:
                self.strike(fault, now)
        what, reply, began = None, b"", now
        now += kinds.get("hang", 0)
        if "power cut" in kinds or "restart" in kinds:
            self._forget(device, now)
            reply = f"{BANNER}\n".encode() * ("restart" in kinds)
        elif "unplug" not in kinds or self._random.random() < 0.5:
            what, reply, now = self._obey(device, line, now)
        if "garbled reply" in kinds:
            # Only its banner tells of a restart, so something is left of that.
            reply = self._garble(reply) or reply[: "restart" in kinds]
        if outage_s := kinds.get("unplug") or kinds.get("power cut"):
            self.unplug(device, now + outage_s)
        now += kinds.get("late reply", 0)
        self.exchanges.append(Exchange(device, began, now, what))
        return reply, now

    def _obey(self, device, line, now):
        keys, (word, _, value) = self._devices[device], line.partition(" ")
        if word in keys["act"]:
            command = Command(now, word, value if word.startswith("mux") else float(value))
            self._history[word].append(command)
            return command, b"", now + _COMMAND_S
        if channel := keys["observe"].get(quantity := word.removesuffix("?")):
            name = f"{device}.{quantity}"
            is_routed = all(self._at(mux, now) == to for mux, to in channel.get("via", {}).items())
            true = self.case.truth({c: self._at(c, now) or 0 for c in self.case.controls})
            shown = true[quantity] + self.case.error[name] if is_routed else 0
            # Its last digits make each reply unlike any other.
            reply = f"{shown:.7f}{len(self.exchanges):05}\n".encode()
            return reply, reply, now + self.case.latency[name]
        reply = {"*IDN?": f"ACME,{device}\n", "ERR?": "0\n"}.get(line, "")
        return None, reply.encode(), now + _COMMAND_S

    def _at(self, control, now):
        """A setting takes effect only near the end of its time to settle."""
        settle = self._devices[self.device_of[control]]["act"][control].get("settle", "0 ms")
        by = now - 0.0009 * float(settle.removesuffix(" ms"))
        return next((c.value for c in reversed(self._history[control]) if c.at <= by), None)

    def _forget(self, device, now):
        for control in self._devices[device]["act"]:
            self._history[control].append(Command(now, control, SAFE[control.startswith("mux")]))

    def _garble(self, reply):
        """Never into another well-formed number, which no program could tell from a reading."""
        at = self._random.randrange(len(reply) or 1)
        noise = bytes(self._random.choices(b"\x00\x8f\xfe\xff#~", k=self._random.randint(1, 3)))
        return self._random.choice(
            [reply[:at] + noise + reply[at + 1 :], reply[:at], noise + b"\n" + reply, reply * 2]
        )
