"""`let`, `record`, totals across a sweep and remedies by hand, on virtual time."""

import random

import pytest
from virtual_world import BENCH, POWERED, WORKSHOP, VirtualWorld, regulator

from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.base import RefusedError

LOADS = "sweep: {load_current: [0 A, 0.5 A, 1 A]}"
GATE = "  no short: {gate: true, given: {supply_voltage: 1 V, supply_output: on}, check: iin <= 20 mA}\n"


def drooping(*volts):
    by_load = dict(zip((0, 0.5, 1), volts, strict=True))
    return lambda world: (
        regulator()(world) | {"vout": by_load[world.settings.get("load_current", 0)]}
    )


def swept(check, volts=(5, 4.99, 4.9), more="", **keys):
    world = VirtualWorld(truth=drooping(*volts), **keys)
    return world.grow(f"{POWERED}claims: {{it: {{{LOADS}, check: {check}{more}}}}}")


def test_a_let_is_shown_by_its_name_with_its_value():
    task = f"""{POWERED}params: {{least: 60 %}}
let:
  efficiency: {{value: pout / (vin * iin), unit: "%"}}
  pout: vout * iout
  is_loaded: iout > 0.9 A
claims: {{it: {{given: {{load_current: 1 A}}, check: is_loaded and efficiency >= least}}}}"""
    claim = VirtualWorld().run(task).claim("it")
    assert claim["status"] == "failed"
    assert claim["reason"].startswith(
        "efficiency = 55.87 % ± 0.69 % breaks 'is_loaded and efficiency >= 60 %'"
    )


def test_a_let_binds_as_a_whole():
    task = f"{POWERED}let: {{drop: vin - vout}}\ncheck: 10 V - drop within 1 % of 6 V"
    assert VirtualWorld().run(task)["verdict"] == "verified"


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ("let: {a: b, b: a}\ncheck: a > 1", "defined by itself"),
        ("let: {vin: vout}\ncheck: vin > 1 V", "means something else"),
        ("let: {a: vout + iout}\ncheck: vin > 1 V", ":1: let 'a': combines"),
        ("let: {a: {value: vout, unit: A}}\ncheck: a > 1 V", "does not convert"),
        ("let: {a: 5 V}\ncheck: a > 1 V", "measures nothing"),
        (
            "let: {a0: vout, "
            + ", ".join(f"a{n + 1}: a{n} + a{n}" for n in range(40))
            + "}\ncheck: a40 > 1 V",
            "at most",
        ),
        ("record: vuot\ncheck: vin > 1 V", "Did you mean 'vout'"),
        ("check: spread(vout) < 1 V", "across a sweep"),
        (f"claims: {{it: {{{LOADS}, check: max(spread(vout)) < 1 V}}}}", "inside another"),
        (f"claims: {{it: {{{LOADS}, for: 1 s, check: spread(vout) < 1 V}}}}", "Use 'hold'"),
        (
            f"claims: {{it: {{{LOADS}, check: vin > 1 V, valid_if: max(vout) < 9 V}}}}",
            "across a sweep",
        ),
    ],
)
def test_what_makes_no_sense_is_refused(task, message):
    with pytest.raises(InputError, match=message):
        VirtualWorld().task(task)


def test_totals_agree_with_the_truth_and_never_overclaim():
    rng, seen = random.Random(1), set()
    for _ in range(150):
        volts = [round(rng.uniform(4.97, 5.03), 4) for _ in range(3)]
        name, truth = rng.choice(
            [("spread", max(volts) - min(volts)), ("min", min(volts)), ("max", max(volts))]
        )
        limit, sign = round(truth + rng.uniform(-0.006, 0.006), 4), rng.choice("<>")
        error = {"meter.vout": rng.uniform(-0.001, 0.001)}
        verdict = swept(f"{name}(vout) {sign} {limit} V", volts, error=error)["verdict"]
        right = "verified" if (truth < limit if sign == "<" else truth > limit) else "refuted"
        assert verdict == right or (verdict == "inconclusive" and abs(truth - limit) <= 0.0031)
        seen.add(verdict)
    assert len(seen) == 3


def test_a_spread_is_diagnosed_at_the_odd_point_and_is_not_passed_by_that_point_alone():
    result = swept("spread(vout) <= 50 mV", more=", assumes: {headroom: vin >= 8.97 V}")
    assert result.claim("it")["reason"].startswith("spread(vout) = 0.1 V ± 0.002 V breaks")
    assert (result.causes, result.claim("headroom")["commanded"]["load_current"]) == (
        [("headroom", False)],
        "1 A",
    )
    assert {check["status"] for check in result["checks"] if check["claim"] == "it"} == {"failed"}


@pytest.mark.parametrize(
    ("check", "volts", "verdict"),
    [
        ("spread(vout) <= 50 mV", (5, 5, 5), "inconclusive"),
        ("spread(vout) <= 50 mV", (5, 5, 3), "inconclusive"),
        ("spread(vout) <= 50 mV", (5, 4, 5), "refuted"),
        ("max(vout) >= 4.5 V", (4, 4, 5), "inconclusive"),
    ],
)
def test_an_unfair_point_counts_neither_way(check, volts, verdict):
    assert swept(check, volts, more=", valid_if: iout < 0.8 A")["verdict"] == verdict


def test_a_total_that_the_finest_channel_did_not_give_refutes_nothing():
    assert (
        swept("min(vout) >= 4.9 V", (5, 5, 3), broken={"meter.vout"})["verdict"] == "inconclusive"
    )


def test_a_grid_has_one_total_and_may_stop_at_the_point_that_decides_it():
    world = VirtualWorld(truth=regulator(lead=1))
    grid = "sweep: {supply_voltage: [6 V, 9 V], load_current: [0 A, 1 A]}"
    result = world.run(
        f"{POWERED}claims: {{it: {{{grid}, check: spread(vin) within 5 mV of 4 V}}}}"
    )
    assert (result["verdict"], world.count("meter.vin")) == ("verified", 4)
    result = world.run(f"{POWERED}claims: {{it: {{{grid}, check: min(vin) > 10 V}}}}")
    assert (result["verdict"], world.count("meter.vin")) == ("refuted", 5)


def test_records_are_kept_though_no_claim_needs_them_and_settle_nothing():
    world = VirtualWorld(truth=drooping(5, 4.99, 4.9), broken={"supply.iin"})
    result = world.run(
        f"{POWERED}let: {{droop: {{value: spread(vout), unit: mV}}}}\nrecord: [supply_mode, iin]\n"
        f"claims: {{it: {{{LOADS}, check: vout > 4 V, record: [vout, droop]}}}}"
    )
    kept = [
        (r["claim"], r["name"], r["value"], r["commanded"].get("load_current"))
        for r in result["recorded"]
    ]
    assert result["verdict"] == "verified"
    assert kept == [
        ("", "supply_mode", "CV", "0 A"),
        ("", "iin", None, "0 A"),
        ("it", "vout", 5, "0 A"),
        ("it", "vout", 4.99, "0.5 A"),
        ("it", "vout", 4.9, "1 A"),
        ("it", "droop", 100, None),
    ]
    assert "garbled" in result["recorded"][1]["reason"]
    assert [value for control, value in world.commands if control == "load_current"] == [
        0,
        0.5,
        1,
        0,
    ]


def test_a_refuted_run_keeps_its_records_but_a_failed_gate_keeps_the_power_off():
    task = f"{POWERED}record: vin\nclaims:\n{GATE}  high: vout > 9 V"
    assert VirtualWorld().run(task)["recorded"][0]["value"] == 9
    shorted = VirtualWorld(truth=regulator(leak=1))
    assert shorted.run(task)["recorded"] == [] and ("supply_voltage", 9) not in shorted.commands


def test_behind_a_failed_gate_no_multiplexer_is_moved_for_a_record():
    shorted = VirtualWorld(truth=regulator(leak=1))
    shorted.run(f"claims:\n{GATE}  idle: {{check: iout < 1 A, record: vin}}", settle_all=True)
    assert [value for control, value in shorted.commands if control == "probe"] == ["none"]


def test_a_record_behind_a_hold_or_a_do_is_of_that_time():
    def warming(world):
        return regulator()(world) | {"vin": world.clock.time}

    result = VirtualWorld(WORKSHOP, warming).run(
        f"{POWERED}claims:\n  cold: vin < 5 V\n  warm: {{hold: 10 s, check: vout > 4 V, record: vin}}\n"
        "  watched: {for: 20 s, check: iout < 1 A, record: vin}\n"
        "  pressed: {do: {press: down}, check: vout > 4 V, record: strokes}"
    )
    assert [int(each["value"]) for each in result["recorded"]] == [10, 20, 1]


class Mending:
    """A lossy lead, and a person who may put something else in its place."""

    def __init__(self, answer="done", after=None):
        self.world, self.asked = VirtualWorld(BENCH, regulator(lead=3)), []
        self._answer, self._after = answer, after or regulator()
        self.world.bench.put = self._put

    def _put(self, question, deadline):
        self.asked.append((question.text, self.world.is_safe(), self.world.clock.time))
        self.commands_before = len(self.world.commands)
        deadline.sleep(3 if self._answer else question.timeout_s)
        if not self._answer:
            raise RefusedError("nobody answered in time")
        if self._answer == "done":
            self.world.truth = self._after
        return self._answer

    def run(self, **policy):
        return self.world.run(
            f"{POWERED}claims:\n{GATE}  rail:\n    given: {{load_current: 1 A}}\n    check: vout > 4.9 V\n"
            "    assumes: {headroom: {check: vin >= 7 V, remedy: {ask: Reseat the lead.}}}\n"
            "  half: {given: {load_current: 0.2 A}, hold: 1 s, check: vout > 4.9 V}",
            **policy,
        )

    @property
    def voltages_after(self):
        return [
            v
            for control, v in self.world.commands[self.commands_before :]
            if control == "supply_voltage"
        ]


@pytest.mark.parametrize("settle_all", [False, True])
def test_a_person_is_asked_once_on_a_safe_bench_and_the_gate_comes_first_again(settle_all):
    mending = Mending()
    result = mending.run(repair=True, settle_all=settle_all)
    assert (result["verdict"], result.causes) == ("verified", [("headroom", True)])
    ((text, was_safe, at),) = mending.asked
    switched_off_at = max(t for kind, *_, t in mending.world.events if kind == "set" and t < at)
    assert (text, was_safe) == ("Reseat the lead.", True) and at > switched_off_at
    assert mending.voltages_after[:3] == [0, 1, 9]


@pytest.mark.parametrize("settle_all", [False, True])
def test_a_short_made_by_hand_never_sees_full_power(settle_all):
    mending = Mending(after=regulator(leak=1))
    result = mending.run(repair=True, settle_all=settle_all)
    assert (result["verdict"], result.statuses["no short"]) == ("refuted", "failed")
    assert max(mending.voltages_after) == 1


@pytest.mark.parametrize(("answer", "why"), [("cannot", "could not be done"), (None, "budget")])
def test_a_remedy_that_was_not_done_repairs_nothing(answer, why):
    mending = Mending(answer)
    result = mending.run(repair=True, settle_all=True)
    assert (result["verdict"], result["repairs"], len(mending.asked)) == ("refuted", [], 1)
    assert why in result["causes"][0]["remedy_withheld"]
    assert answer or not any(mending.voltages_after)  # their hands may still be in it


def test_without_repair_nobody_is_asked():
    mending = Mending()
    (cause,) = mending.run()["causes"]
    assert (cause["remedy"], mending.asked) == ({"ask": "Reseat the lead."}, [])
