"""The written order and the way between states, on subjects that remember."""

import subprocess

import pytest
from conftest import COGNIZER
from stores import audited, on_record
from virtual_world import CONFIG, VirtualWorld

from cognizer_ros.core.errors import InputError

RIG = """
devices:
  supply:
    driver: serial
    port: /dev/null
    identify: {query: "*IDN?", expect: PSU}
    observe: {amps: {query: "MEAS:CURR?", unit: A}}
    act:
      limit: {command: "CURR {value}", unit: A, range: [0 A, 5 A], safe: 0 A}
      volts: {command: "VOLT {value}", unit: V, range: [-24 V, 24 V], safe: 0 V, settle: 50 ms}
      output: {choices: {on: ON, off: OFF}, safe: off}
  fixture:
    driver: serial
    port: /dev/zero
    identify: {query: "*IDN?", expect: FX}
    observe:
      flag: {query: "FLAG?"}
      temp: {query: "TEMP?"}
    act:
      wire: {choices: {closed: C, open: O}, safe: closed}
      rail: {choices: {none: R0, motor: R1, logic: R2}, safe: none}
      gripper: {choices: {open: G0, closed: G1}, safe: hold}
  meter:
    driver: serial
    port: /dev/full
    identify: {query: "*IDN?", expect: DM}
    observe:
      vout: {query: "READ?", unit: V}
      ohms: {query: "READ?", unit: ohm, via: {function: ohms}}
    act: {function: {choices: {dc: DC, ohms: OHMS}, safe: dc}}
"""
POWER = "given: {volts: 12 V, output: on}\n"


def subject(rig=RIG, **quantities):
    """Each quantity is a function of the world. Those that are not given read 0."""
    names = ("amps", "flag", "temp", "vout", "ohms")
    return VirtualWorld(rig, lambda w: {n: quantities.get(n, lambda _: 0)(w) for n in names})


def values(world, control):
    return [value for name, value in world.commands if name == control]


def states(world, *controls):
    """Each combination of those controls that the bench passed through."""
    now, seen = {}, []
    for name, value in world.commands:
        now[name] = value
        seen.append(tuple(now.get(control) for control in controls))
    return seen


def latching(world):
    return int("open" in values(world, "wire"))


def starts_at_8_and_stops_at_6(world):
    runs = False
    for volts, output in states(world, "volts", "output"):
        runs = output == "on" and volts > (6 if runs else 8)
    return 5 * runs


@pytest.mark.parametrize("chained", [False, True])
@pytest.mark.parametrize(
    ("flag", "verdict"),
    [(latching, "refuted"), (lambda world: int(world.settings["wire"] == "open"), "verified")],
)
def test_works_trips_and_recovers_is_measured_three_times(flag, verdict, chained):
    task = f"""claims:
  works: flag == 0
  trips: {{given: {{wire: open}}, check: flag == 1{", after: works" * chained}}}
  recovers: {{check: flag == 0{", after: trips" * chained}}}"""
    world = subject(flag=flag)
    assert (world.run(task)["verdict"], world.count("fixture.flag")) == (verdict, 3)


def test_what_a_store_has_learned_does_not_change_the_order(ledger):
    task = """claims:
  starts: {given: {volts: 7 V, output: on}, check: vout > 4 V}
  runs: {given: {volts: 12 V, output: on}, check: vout > 4 V}"""
    for _ in range(8):
        subject(vout=lambda world: 5 * (world.settings["volts"] < 10)).attempt(ledger, task)
    result = subject(vout=starts_at_8_and_stops_at_6).attempt(ledger, task)
    assert result.statuses["starts"] == "failed"


@pytest.mark.parametrize(("order", "taken"), [("written", [7, 12, 7]), ("any", [7, 12])])
def test_a_sweep_takes_each_point_as_written(ledger, order, taken):
    world = subject()
    task = (
        f"order: {order}\nclaims: {{c: {{sweep: {{volts: [7 V, 12 V, 7 V]}}, check: vout < 1 V}}}}"
    )
    assert audited(ledger.path.parent, on_record(world, ledger, task)).holds
    assert [settings["volts"] for _, settings in world.reads] == taken


def test_only_the_second_visit_to_a_point_fails():
    task = "given: {output: on}\nclaims: {c: {sweep: {volts: [7 V, 12 V, 7 V]}, check: %s}}"
    world = subject(vout=starts_at_8_and_stops_at_6)
    assert "(at volts = 7 V again)" in world.run(task % "vout < 1 V or volts > 9 V")["reason"]


@pytest.mark.parametrize("jams", [False, True])
def test_a_control_that_holds_is_moved_as_written(jams):
    def is_shut(world):
        moves = values(world, "gripper")
        return int("closed" in moves if jams else moves[-1:] == ["closed"])

    cycle = """claims:
  opens: {given: {gripper: open}, check: flag == 0}
  closes: {given: {gripper: closed}, check: flag == 1}
  opens again: {given: {gripper: open}, check: flag == 0}"""
    assert subject(flag=is_shut).run(cycle)["verdict"] == ("refuted" if jams else "verified")
    stays = "claims: {a: flag == 0, b: {given: {gripper: closed}, check: flag == 1}, c: flag == 1}"
    assert subject(flag=is_shut).run(stays)["verdict"] == "verified"


@pytest.mark.parametrize("order", ["written", "any"])
def test_after_takes_only_readings_begun_once_the_other_claim_has_passed(order):
    world = subject(temp=lambda world: world.clock.time)
    claims = "{cold: temp < 1, soak: {hold: 5 s, check: flag == 0}, still: {after: soak, check: temp < 1}}"
    assert world.run(f"order: {order}\nclaims: {claims}").statuses["still"] == "failed"


def test_a_kept_fact_serves_one_visit_and_only_the_query_that_read_it(ledger):
    rig = RIG.replace('"FLAG?"', '"FLAG?", keeps: 1 h')
    task = "claims: {a: flag == 0, b: {given: {wire: open}, check: temp == 0}, c: flag == 0}"
    on_record(subject(rig), ledger, task, subject="SN1")
    on_record(world := subject(rig), ledger, task, subject="SN1")
    assert world.count("fixture.flag") == 1
    on_record(world := subject(rig.replace("FLAG?", "FLAG2?")), ledger, task, subject="SN1")
    assert world.count("fixture.flag") == 2


def test_diagnosis_that_moves_waits_until_the_procedure_is_over():
    task = """claims:
  first: {check: temp == 1, assumes: {here: vout < 1 V, there: {given: {wire: open}, check: temp == 1}}}
  second: {given: {volts: 5 V}, check: flag == 0}"""
    world = subject(flag=latching)
    result = world.run(task, settle_all=True)
    assert result.statuses["second"] == "passed" and result.causes == [("there", False)]
    assert [name for name, _ in world.reads][:3] == ["fixture.temp", "meter.vout", "fixture.flag"]


def test_under_all_a_failed_point_is_diagnosed_in_its_own_visit():
    task = """claims:
  c: {sweep: {volts: [1 V, 2 V, 3 V]}, check: vout > 1 V, assumes: {fed: amps > 0 A}}"""
    world = subject(vout=lambda world: 5 * (world.settings["volts"] != 2))
    assert world.run(task, settle_all=True).causes == [("fed", False)]
    assert values(world, "volts") == [0, 1, 2, 3, 0]


def test_nothing_is_judged_behind_a_state_that_was_left_out():
    task = """claims:
  works: temp == 0
  trips: {after: works, given: {wire: open}, check: flag == 1}
  stays tripped: flag == 1"""
    world = subject(flag=latching)
    world.broken.add("fixture.temp")
    result = world.run(task)
    assert result["verdict"] == "inconclusive"
    assert "'trips' comes first" in result.claim("stays tripped")["reason"]


def test_nothing_is_judged_behind_an_action_that_a_failure_has_held_back():
    task = """claims:
  works: {check: temp == 1, assumes: {there: {given: {volts: 1 V}, check: temp == 0}}}
  trips: {after: works, do: {wire: open}, check: flag == 1}
  stays tripped: flag == 1"""
    result = subject(flag=latching).run(task, settle_all=True)
    assert result.statuses["stays tripped"] == "not_run"


def test_a_remedy_ends_the_sweep_that_it_outdates():
    task = """given: {limit: 1 A}
claims:
  c: {sweep: {volts: [1 V, 2 V, 3 V]}, check: amps > 1 A, assumes: {fed: {check: vout > 1 V, remedy: {limit: 2 A}}}}"""
    world = subject(**dict.fromkeys(("amps", "vout"), lambda world: world.settings["limit"]))
    assert world.run(task, repair=True, settle_all=True)["verdict"] == "verified"
    assert values(world, "volts") == [0, 1, 0, 1, 2, 3, 0]


def test_the_instrument_of_a_control_that_holds_starts_from_safe_before_anything_is_read():
    world = subject()
    world.settings["wire"] = "open"
    world.run("claims: {a: flag == 0, b: {given: {gripper: closed}, check: flag == 0}}")
    assert world.reads[0][1]["wire"] == "closed"


REMEDIED = """given: {output: on, volts: 12 V}
claims:
  low: {given: {volts: 9 V}, check: vout > 4 V, assumes: {fed: {check: amps > 0 A, remedy: {volts: 11 V}}}}
  usual: vout > 4 V
  high: {given: {volts: 24 V}, check: vout > 4 V}"""


@pytest.mark.parametrize("order", ["written", "any"])
@pytest.mark.parametrize(("works", "verdict"), [((11, 12), "refuted"), ((11, 12, 24), "verified")])
def test_a_remedy_replaces_only_the_given_above_it(ledger, order, works, verdict):
    def is_up(world):
        return 5 * (world.settings["volts"] in works)

    world = subject(vout=is_up, amps=is_up)
    run = on_record(world, ledger, f"order: {order}\n{REMEDIED}", repair=True, settle_all=True)
    result = audited(ledger.path.parent, run)
    assert result.holds and result.report["verdict"] == verdict
    volts = [c["commanded"]["volts"] for c in result.report["claims"] if not c["parent"]]
    assert volts == ["11 V", "12 V", "24 V"]


def test_after_a_remedy_the_procedure_starts_over_from_safe():
    task = """given: {output: on, limit: 1 A}
claims:
  starts: {given: {volts: 7 V}, check: vout > 4 V}
  runs: {given: {volts: 12 V}, check: amps > 1 A, remedy: {limit: 2 A}}"""
    world = subject(vout=starts_at_8_and_stops_at_6, amps=lambda world: world.settings["limit"])
    result = world.run(task, repair=True, settle_all=True)
    assert (result.statuses["starts"], result.statuses["runs"]) == ("failed", "passed")


def test_a_hold_begins_again_after_a_remedy_by_hand():
    done_at = []
    world = subject(temp=lambda w: 9 if not done_at else w.clock.time - done_at[0])
    world.bench.put = lambda question, deadline: done_at.append(world.clock.time) or "done"
    task = "claims: {cool: {hold: 10 s, check: temp < 5, remedy: {ask: Fit the fan.}}}"
    assert world.run(task, repair=True)["verdict"] == "refuted" and done_at


@pytest.mark.parametrize("order", ["written", "any"])
@pytest.mark.parametrize("check", ["amps < 1 A", "amps > 1 A"])
@pytest.mark.parametrize("trips", [False, True])
def test_a_setting_is_read_back_before_its_readings_count(order, check, trips):
    world = subject(
        RIG.replace("safe: off}", "safe: off, read_back: {query: O, choices: {on: 1, off: 0}}}")
    )
    if trips:
        world.bench.at(2, lambda: world.settings.update(output="off"))
    result = world.run(f"order: {order}\n{POWER}claims: {{c: {{hold: 3 s, check: {check}}}}}")
    assert (result["verdict"] == "inconclusive") == trips
    assert ("no longer confirms output" in result["reason"]) == trips


@pytest.mark.parametrize(
    ("controls", "first", "second", "between"),
    [
        (("volts", "limit"), ("9 V", "2 A"), ("24 V", "0.1 A"), [(9, 0.1)]),
        (("rail", "volts"), ("motor", "24 V"), ("logic", "3.3 V"), [("motor", 3.3)]),
        (("volts", "rail"), ("3.3 V", "logic"), ("24 V", "motor"), [(3.3, "motor")]),
        (("rail", "volts"), ("motor", "9 V"), ("logic", "-3 V"), [("motor", 0), ("logic", 0)]),
    ],
)
def test_between_two_states_nothing_goes_beyond_either(controls, first, second, between):
    a, b = (", ".join(map("{}: {}".format, controls, each)) for each in (first, second))
    world = subject()
    world.run(
        f"claims: {{a: {{given: {{{a}}}, check: flag == 0}}, b: {{given: {{{b}}}, check: temp == 0}}}}"
    )
    reads = [index for index, event in enumerate(world.events) if event[0] == "read"]
    passed = states(world, *controls)[reads[0] : reads[1] - 1]
    assert passed[:-1] == between


def test_settings_that_were_left_behind_are_made_safe_before_anything_is_switched_on():
    world = subject()
    world.settings |= {"volts": 24, "function": "ohms", "wire": "open"}
    world.run("claims: {c: {given: {output: on}, check: amps < 1 A}}")
    ((_, settings),) = world.reads
    assert (settings["volts"], settings["function"], settings["wire"]) == (0, "dc", "open")
    assert world.commands.index(("output", "on")) == 4


def test_a_route_is_taken_back_for_other_readings_and_before_power():
    world = subject()
    world.run(
        "claims: {open: ohms == 0 ohm, dead: vout == 0 V, again: {after: dead, check: ohms == 0 ohm},"
        " live: {given: {output: on}, check: amps == 0 A}}"
    )
    assert {s["function"] for name, s in world.reads if name == "meter.vout"} == {"dc"}
    assert ("on", "ohms") not in states(world, "output", "function")


@pytest.mark.parametrize("order", ["written", "any"])
@pytest.mark.parametrize("settle_all", [False, True])
def test_a_record_does_not_reach_a_state_that_a_failure_has_held_back(order, settle_all):
    task = f"""order: {order}
given: {{limit: 5 A, volts: 24 V, output: on}}
record: vout
claims:
  no short: {{given: {{limit: 0.1 A, volts: 1 V}}, check: amps < 20 mA}}
  rail: {{after: no short, check: vout < 9 V}}"""
    world = subject(amps=lambda _: 0.1)
    (recorded,) = world.run(task, settle_all=settle_all)["recorded"]
    assert recorded["value"] is None and max(values(world, "volts")) == 1
    assert subject().run(task, settle_all=settle_all)["recorded"][0]["value"] == 0


def lasted_s(world, control, value):
    times = [(held, at) for kind, name, held, at in world.events if name == control]
    index = (
        max(n for n, (held, _) in enumerate(times[:-2]) if held == value)
        if value == "off"
        else [h for h, _ in times].index(value)
    )
    return times[index + 1][1] - times[index][1]


SLOW = RIG.replace("safe: off}", "safe: off, settle: 2 s}").replace(
    "safe: closed}", "safe: closed, settle: 2 s}"
)


@pytest.mark.parametrize(
    ("given", "do", "value"),
    [
        ("{}", "output: on", "on"),
        ("{}", "output: on, wire: open", "on"),
        ("{output: on}", "output: off", "off"),
    ],
)
def test_an_action_lasts_its_for_whatever_its_settling(given, do, value):
    world = subject(SLOW)
    world.run(f"claims: {{c: {{given: {given}, do: {{{do}, for: 100 ms}}, check: flag == 0}}}}")
    assert lasted_s(world, "output", value) == pytest.approx(0.1, abs=0.02)
    ended_at = max(
        at for kind, name, _, at in world.events[:-2] if name == "output" and kind == "set"
    )
    assert next(at for kind, *_, at in world.events if kind == "read") >= ended_at + 2


def heated(world):
    on_at = [at for _, name, value, at in world.events if (name, value) == ("output", "on")]
    return 200 * (world.clock.time - on_at[0]) if on_at else 0


def test_until_is_followed_from_the_first_instant():
    world = subject(SLOW, temp=heated)
    world.run("claims: {c: {do: {output: on, for: 5 s, until: temp > 60}, check: flag == 0}}")
    assert lasted_s(world, "output", "on") == pytest.approx(0.3, abs=0.04)


def test_an_action_ends_when_the_source_of_its_until_falls_silent():
    world = subject()
    world.bench.at(0.5, lambda: world.latency.update({"fixture.temp": 5}))
    result = world.run(
        "claims: {c: {do: {output: on, for: 3 s, until: temp > 60}, check: amps < 1 A}}"
    )
    assert result["verdict"] == "inconclusive" and "no reply" in result["reason"]
    assert lasted_s(world, "output", "on") < 0.8


def test_an_unknown_order_is_refused():
    with pytest.raises(InputError, match="written"):
        subject().task("order: random\ncheck: flag == 0")


def test_check_prints_the_procedure_and_points_out_an_unpowered_gate(tmp_path):
    (rig := tmp_path / "rig.yaml").write_text(RIG)
    (task := tmp_path / "task.yaml").write_text(
        """given: {volts: 12 V, output: on}
permit: {limit: [0 A, 1 A]}
claims:
  no short: {gate: true, check: amps < 20 mA}
  rail: {sweep: {volts: [7 V, 12 V, 7 V]}, check: vout > 4 V, assumes: {cut: {given: {wire: open}, check: flag == 0}}}
  trips: {do: {wire: open, for: 1 s}, repeatable: true, check: flag == 1}"""
    )
    out = subprocess.check_output([COGNIZER, "check", task, "--rig", rig], text=True)
    lines = [line.strip() for line in out.splitlines()]
    assert [line[11:] for line in lines if line[4:].startswith("state: ")] == [
        "safe",
        *(f"volts = {volts} V, output = on" for volts in (7, 12, 7, 12)),
    ]
    assert {
        "gate: no short. Nothing more is set unless it passes",
        "way in: volts = 7 V (wait 0.05 s), output = on",
        "do: wire = open for 1 s; back to wire = closed",
        "set wire = open, to check 'cut'",
        "set limit from 0 A to 1 A, for a pattern",
        "do wire = open for 1 s once more for 'trips', if the gates pass again",
    } <= {*lines}
    assert "gate 'no short' runs unpowered" in out
    shipped = [
        COGNIZER,
        "check",
        CONFIG / "regulator.task.yaml",
        "--rig",
        CONFIG / "bench.rig.yaml",
    ]
    assert "unpowered" not in subprocess.check_output(shipped, text=True)


def test_an_action_is_taken_back_in_the_reverse_of_its_own_order():
    world = subject()
    world.run("""claims:
  first: {given: {volts: 1 V, wire: open}, check: flag == 0}
  second: {do: {wire: open, volts: 5 V}, check: flag == 0}""")
    assert world.commands[-4:] == [("wire", "open"), ("volts", 5), ("volts", 0), ("wire", "closed")]


def test_a_state_is_left_in_the_reverse_of_its_own_order():
    world = subject()
    world.run("""claims:
  first: {given: {volts: 1 V, wire: open}, check: flag == 0}
  second: {given: {wire: open, volts: 5 V}, check: flag == 0}
  third: flag == 0""")
    assert world.commands[-2:] == [("volts", 0), ("wire", "closed")]
