"""Each shipped pattern finds its fault, and none oversteps what the task permits."""

import random
import re

import pytest
from virtual_world import BENCH, POWERED, REGULATOR, WORKSHOP, VirtualWorld, regulator
from worlds import OBJECTIVE, circuit, fixed, rig

from cognizer_ros.core.errors import InputError
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import read_own_patterns, shipped_patterns


def driving(wheels=1.0, grip=1.0, **values):
    def truth(world):
        driven = 0.3 * sum(value != 0 for _, value in world.commands)
        healthy = {"contact_force": 0, "clearance": 2, "stopping_distance": 0.3, "battery": 12}
        healthy |= {"cutoff_voltage": 10, "subscribers": 1, "emergency_stop": "released"}
        return healthy | {"odometry": driven * wheels, "position": driven * wheels * grip} | values

    return truth


def settings_of(world):
    """Return its commands, without those that only route a reading."""
    return [command for command in world.commands if command[0] not in world.rig.routing]


LOOKING = re.sub(r"(?m)^permit: .*\n", "", OBJECTIVE)
RAIL = "check: vout within 2 % of 5 V"
LIGHTER = "permit: {load_current: [0 A, 1 A]}\n"
LOADED = LIGHTER + "given: {load_current: 1 A}\n" + RAIL
LOAD = "load_current: unit: A, range: [0 A, 2 A], safe: 0 A"
CHAIN = rig("a: unit: V; b: unit: V, fed_by: a; c: unit: V, fed_by: b; e: unit: V, fed_by: c")
STAGES = rig("s0: ;" + "".join(f"s{n}: fed_by: s{n - 1};" for n in range(1, 16)))
ROVER = rig(
    "contact_force: unit: N; clearance: unit: m; stopping_distance: unit: m; battery: unit: V;"
    "cutoff_voltage: unit: V; subscribers: ; emergency_stop: choices: [pressed, released];"
    "odometry: unit: m; position: unit: m",
    "speed: unit: m/s, range: [0 m/s, 1 m/s], safe: 0 m/s, max_time: 3 s, role: drive",
)
MOVES = """claims:
  moves: {do: {speed: 0.2 m/s, for: 1 s}, repeatable: true, check: position - before(position) >= 15 cm}
"""
SENSOR = rig(
    "rate: unit: Hz; age: unit: s; cpu_load: unit: '%'; publishers: ;"
    "lifecycle: choices: [active, inactive]; diagnostic: choices: [ok, error]"
)
# By pattern: a rig, its truth, a task, and the unit that is to be named as the cause.
FAULTS = {
    "overload": (BENCH, circuit(input_shunt=0.4), OBJECTIVE, "idles with no load"),
    "constant current": (
        rig("vout: unit: V; supply_mode: choices: [CV, CC]"),
        fixed(vout=3, supply_mode="CC"),
        RAIL,
        "supply holds its voltage",
    ),
    "dropout": (
        rig("vout: unit: V; vin: unit: V; dropout: unit: mV"),
        fixed(vout=4.5, vin=5.2, dropout=700),
        RAIL,
        "enough headroom",
    ),
    "lead loss": (BENCH, circuit(lead_resistance=2.6), OBJECTIVE, "lead drops little"),
    "over-temperature": (
        rig("vout: unit: V; temperature: unit: degC; max_temperature: unit: degC"),
        fixed(vout=4, temperature=140, max_temperature=125),
        RAIL,
        "cool enough",
    ),
    "thermal foldback": (
        BENCH,
        circuit(thermal_resistance=30),
        OBJECTIVE,
        "no better when it dissipates less",
    ),
    "line regulation": (BENCH, circuit(dropout=4.5), OBJECTIVE, "does not follow its input"),
    "reference drift": (
        BENCH,
        circuit(reference=4.7),
        OBJECTIVE,
        "right with no load and another input",
    ),
    "dominant loss": (
        CHAIN,
        fixed(a=12, b=11.7, c=11.65, e=10.85),  # the first link is over an equal share too
        "check: e >= 11.4 V",
        "c to e loses no more than the rest",
    ),
    "series losses": (
        CHAIN,
        fixed(a=12, b=11.81, c=11.56, e=11.37),
        "check: e >= 11.4 V",
        "b to c is within its share",
    ),
    "sensor pipeline": (
        SENSOR,
        fixed(rate=0, publishers=1, lifecycle="inactive", diagnostic="ok"),
        "check: rate >= 4 Hz",
        "its driver is active",
    ),
    "silent source": (
        SENSOR,
        fixed(rate=0, publishers=1, lifecycle="active", diagnostic="ok"),
        "check: rate >= 4 Hz",
        "its publisher sends something",
    ),
    "cut short": (
        ROVER,
        lambda world: driving(
            grip=0, clearance=0.4, contact_force=99 * world.settings.get("speed", 0)
        )(world),
        MOVES.replace("for: 1 s", "for: 1 s, until: contact_force > 9 N"),
        "nothing close ahead",
    ),
    "backlog": (
        SENSOR,
        fixed(age=0.9, rate=20, cpu_load=99),
        "check: age <= 0.2 s",
        "the computer keeps up",
    ),
    "obstruction": (ROVER, driving(grip=0, clearance=0.1), MOVES, "has room ahead"),
    "weak battery": (ROVER, driving(wheels=0, battery=9), MOVES, "battery above cut-off"),
    "command to motion": (
        ROVER,
        driving(wheels=0, emergency_stop="pressed"),
        MOVES,
        "emergency stop is released",
    ),
    "stalled drive": (ROVER, driving(wheels=0), MOVES, "wheels turn when told to"),
    "slip": (ROVER, driving(grip=0.1), MOVES, "body follows the wheels"),
    "slow drive": (ROVER, driving(wheels=0.3), MOVES, "wheels keep up with the command"),
    "cross-check": (
        rig("oil: unit: degC; spare: unit: degC, role: witness"),
        fixed(oil=150, spare=60),
        "check: oil <= 90 degC",
        "spare sees it too",
    ),
    "bisect a chain": (
        STAGES,
        fixed(**{f"s{n}": int(n < 6) for n in range(16)}),
        "check: s15 == 1",
        "s6 follows s5",
    ),
    "remove the load": (rig("vout: unit: V", LOAD), fixed(vout=0), LOADED, "holds with no load"),
    "sweep for the threshold": (
        rig("vout: unit: V", LOAD),
        lambda world: {"vout": 5 if world.settings["load_current"] < 0.5 else 2},
        LOADED,
        "holds at lighter loads",
    ),
}


@pytest.mark.parametrize("pattern", FAULTS)
def test_a_pattern_finds_its_fault(pattern):
    text, truth, task, cause = FAULTS[pattern]
    world = VirtualWorld(text, truth)
    result = world.grow(task)
    ((backbone, claim),) = result.blamed
    assert (result["verdict"], backbone[: len(pattern)], claim) == ("refuted", pattern, cause)
    assert result["causes"][0]["meaning"] and world.is_safe()


ENTAILING = {
    "current through a shunt": (
        "amps: unit: A, role: shunt current, price: 99 s; drop: unit: mV, role: shunt voltage;"
        "shunt: unit: mohm, role: shunt resistance",
        fixed(drop=50, shunt=100),
        "amps <= {} A",
    ),
    "DC power": (
        "watts: unit: W, role: dc power, price: 99 s; u: unit: V, role: dc voltage;"
        "i: unit: mA, role: dc current",
        fixed(u=5, i=100),
        "watts <= {} W",
    ),
}


@pytest.mark.parametrize("pattern", ENTAILING)
def test_a_pattern_that_entails_verifies_only_what_follows(pattern):
    observe, truth, check = ENTAILING[pattern]
    world = VirtualWorld(rig(observe), truth)
    holds, breaks = (world.grow(f"check: {check.format(limit)}") for limit in (0.6, 0.4))
    assert (holds["verdict"], holds.backbones) == ("verified", [pattern])
    assert (breaks["verdict"], breaks["causes"]) == ("inconclusive", [])


def test_every_shipped_pattern_is_tested_here():
    assert {pattern.name for pattern in shipped_patterns()} == {*FAULTS, *ENTAILING}


@pytest.mark.parametrize(
    "observe",
    [
        "dc_power: unit: W, price: 99 s; dc_voltage: unit: V; dc_current: unit: A",
        "dc_power: unit: W, price: 99 s, role: dc power, group: motor;"
        "dc_voltage: unit: V, role: dc voltage; dc_current: unit: A, role: dc current",
    ],
)
def test_a_role_that_was_guessed_or_borrowed_entails_nothing(observe):
    result = VirtualWorld(rig(observe), fixed(dc_voltage=1, dc_current=1)).grow(
        "check: dc_power <= 2 W"
    )
    assert (result["verdict"], result.backbones) == ("inconclusive", ["DC power"])


def test_a_pattern_takes_the_quantity_of_its_own_group_and_never_guesses():
    inputs = (
        "va: unit: V, role: input, group: a; vb: unit: V, role: input, group: b; dropout: unit: V"
    )
    truth = fixed(vout=4, va=9, vb=5, dropout=1)
    for group, causes in ((", group: a", []), (", group: b", ["enough headroom"]), ("", [])):
        result = VirtualWorld(rig(f"vout: unit: V{group}; {inputs}"), truth).grow(RAIL)
        assert [name for name, _ in result.causes] == causes


def test_bisecting_reads_few_stages_and_finds_each_link():
    for broken in range(1, 16):
        world = VirtualWorld(STAGES, fixed(**{f"s{n}": int(n < broken) for n in range(16)}))
        result = world.grow("check: s15 == 1")
        assert result.causes == [(f"s{broken} follows s{broken - 1}", False)]
        assert len(world.reads) <= 5


def test_the_threshold_is_the_first_load_at_which_it_gives_way():
    text, truth, task, _ = FAULTS["sweep for the threshold"]
    assert "load_current = 0.6 A" in VirtualWorld(text, truth).grow(task)["causes"][0]["reason"]


def test_a_healthy_bench_costs_the_same_with_patterns_as_without():
    with_patterns, without = VirtualWorld(), VirtualWorld()
    assert with_patterns.grow(REGULATOR)["verdict"] == without.run(REGULATOR)["verdict"]
    assert with_patterns.events == without.events


def test_a_task_can_name_the_patterns_that_may_be_used():
    world = VirtualWorld(truth=circuit(lead_resistance=3))
    assert world.grow(OBJECTIVE + "patterns: []").backbones == []
    assert world.grow(OBJECTIVE + "patterns: [lead loss]").backbones == ["lead loss"]
    with pytest.raises(InputError, match="Did you mean 'lead loss'"):
        world.grow(OBJECTIVE + "patterns: [led loss]")


def experiment(keys, uses="supply: {control: true, unit: V}", when="unit: V"):
    unit = f"{{{keys}, check: subject > 0 V}}"
    return f"patterns: {{mine: {{when: {{{when}}}, uses: {{{uses}}}, units: {{try: {unit}}}}}}}"


PRESS = "press: {control: true, words: true}"
ONLY_MINE = POWERED + "patterns: mine\ncheck: vout >= 6 V\n"


@pytest.mark.parametrize(
    ("own", "permit", "command"),
    [
        (
            experiment("given: {supply: 12 V}"),
            "supply_voltage: [0 V, 12 V]",
            ("supply_voltage", 12),
        ),
        (experiment("sweep: {supply: [8 V, 14 V]}"), "supply_voltage: any", ("supply_voltage", 14)),
        (experiment("given: {press: down}", PRESS), "press: [down]", ("press", "down")),
        (experiment("do: {press: down}", PRESS), "press: any", ("press", "down")),
        (
            experiment("assumes: {deeper: {given: {supply: 13 V}, check: subject > 0 V}}").replace(
                "check: subject > 0 V}}}}", "check: subject > 9 V}}}}"
            ),
            "supply_voltage: any",
            ("supply_voltage", 13),
        ),
    ],
)
def test_an_experiment_goes_beyond_the_task_only_with_a_permit(own, permit, command):
    for permitted in (False, True):
        world = VirtualWorld(WORKSHOP)
        world.grow(ONLY_MINE + f"permit: {{{permit}}}" * permitted, own)
        assert (command in world.commands) == permitted and world.is_safe()


def test_a_permit_also_narrows_and_a_remedy_of_a_pattern_keeps_to_it():
    world = VirtualWorld()
    narrow = ONLY_MINE + "permit: {supply_voltage: [8 V, 10 V]}"
    world.grow(narrow, experiment("given: {supply: 6 V}"))
    mending = experiment("remedy: {supply: 14 V}").replace("> 0 V", "> 9 V")
    result = world.grow(narrow, mending, repair=True)
    assert "does not permit" in result["causes"][0]["remedy_withheld"]
    assert {value for name, value in world.commands if name == "supply_voltage"} == {0, 9}


def test_a_remedy_does_not_override_an_experiment():
    text, truth, _, _ = FAULTS["sweep for the threshold"]
    task = """given: {load_current: 1 A}
claims: {rail: {check: vout >= 4 V, remedy: {load_current: 0.9 A}}}"""
    result = VirtualWorld(text, truth).grow(LIGHTER + task, repair=True)
    assert result["repairs"] and result.statuses["holds with no load"] == "passed"


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        (regulator(lead=3), "lead drops little"),
        (fixed(vout=0, vin=0, iin=0, iout=0, supply_mode="CV"), "supply is up with no load"),
    ],
)
def test_a_lossy_lead_and_a_dead_supply_are_told_apart_only_by_an_experiment(truth, cause):
    looked = VirtualWorld(truth=truth).grow(LOOKING)
    assert looked.blamed == [("lead loss", "supply reaches the input")]
    assert "the lead is lossy or open, or the supply is off" in looked["causes"][0]["meaning"]
    assert looked["permits_wanted"] == {"load_current": "[0 A, 0 A]"}
    assert VirtualWorld(truth=truth).grow(LOOKING + LIGHTER).blamed == [("lead loss", cause)]


BOOST = rig(
    "vout: unit: V; vin: unit: V", f"{LOAD}; supply_voltage: unit: V, range: [0 V, 30 V], safe: 0 V"
)
BOOSTING = "given: {load_current: 1 A, supply_voltage: 12 V}\ncheck: vout within 2 % of 24 V\n"


def boost():
    """A converter that gives way above 0.5 A."""

    def truth(world):
        settings = world.settings
        return {
            "vin": settings["supply_voltage"],
            "vout": 24 - 4 * (settings["load_current"] > 0.5),
        }

    return VirtualWorld(BOOST, truth)


def ran_unloaded(world):
    settings = {}
    for control, value in world.commands:
        settings[control] = value
        if settings.get("supply_voltage") and not settings.get("load_current"):
            return True
    return False


def test_without_a_permit_a_failure_leads_to_no_command_beyond_those_written():
    result = (world := boost()).grow(BOOSTING)
    off = [("supply_voltage", 0), ("load_current", 0)]
    assert world.commands == [*off, ("load_current", 1), ("supply_voltage", 12), *off]
    assert (result["verdict"], result["causes"]) == ("refuted", [])


def test_the_result_names_the_permit_that_tells_more():
    wanted = boost().grow(BOOSTING)["permits_wanted"]
    assert wanted == {"load_current": "[0 A, 0.8 A]", "supply_voltage": "[11.4 V, 14.88 V]"}
    permit = ", ".join(f"{control}: {values}" for control, values in wanted.items())
    result = (world := boost()).grow(f"{BOOSTING}permit: {{{permit}}}")
    assert (result.causes, result["permits_wanted"]) == ([("holds at lighter loads", False)], {})
    assert ran_unloaded(world)


def test_a_narrower_permit_finds_the_cause_and_never_unloads_the_converter():
    result = (world := boost()).grow(BOOSTING + "permit: {load_current: [0.2 A, 1 A]}")
    assert result.causes == [("holds at lighter loads", False)] and not ran_unloaded(world)


APPROACH = """claims:
  way is clear: {gate: true, check: clearance >= 50 cm}
  moves: {do: {speed: 0.19 m/s, for: 1 s}, repeatable: true, check: position - before(position) >= 17 cm}
"""


def approaching(wall_m, wheels_m, body_m):
    """A rover whose wheels and body go that far with each move."""

    def truth(world):
        moves = world.commands.count(("speed", 0.19))
        gone = {"odometry": moves * wheels_m, "position": moves * body_m}
        return driving(**gone, clearance=wall_m - moves * body_m)(world)

    return VirtualWorld(ROVER, truth)


@pytest.mark.parametrize("settle_all", [False, True])
@pytest.mark.parametrize("wheels_m", [0.19, 0.12])
def test_a_motion_is_not_repeated_once_its_gate_has_closed(wheels_m, settle_all):
    result = (world := approaching(0.55, wheels_m, 0.12)).grow(APPROACH, settle_all=settle_all)
    assert world.commands == [("speed", 0), ("speed", 0.19), ("speed", 0)]
    assert (result["verdict"], result["causes"]) == ("refuted", [])
    assert (
        "gate 'way is clear' no longer passes" in result.claim("wheels turn when told to")["reason"]
    )


@pytest.mark.parametrize("settle_all", [False, True])
@pytest.mark.parametrize(
    ("wheels_m", "body_m", "pattern"),
    [(0, 0, "stalled drive"), (0.19, 0.12, "slip"), (0.12, 0.12, "slow drive")],
)
def test_one_repeat_of_a_motion_serves_every_pattern(wheels_m, body_m, pattern, settle_all):
    result = (world := approaching(2, wheels_m, body_m)).grow(APPROACH, settle_all=settle_all)
    assert [backbone for backbone, _ in result.blamed] == [pattern]
    assert world.commands == [("speed", 0), *[("speed", 0.19), ("speed", 0)] * 2]


def test_a_motion_is_done_again_only_if_it_is_repeatable():
    world = VirtualWorld(ROVER, driving(grip=0.1))
    result = world.grow(MOVES.replace("repeatable: true, ", ""))
    assert result["verdict"] == "refuted" and world.commands.count(("speed", 0.2)) == 1


def test_a_drive_that_goes_as_far_as_it_is_told_is_not_blamed_for_a_claim_of_more():
    result = VirtualWorld(ROVER, driving(wheels=0.6)).grow(MOVES.replace("15 cm", "50 cm"))
    assert result.statuses["wheels keep up with the command"] == "passed" and not result.causes


def test_no_experiment_runs_beneath_a_gate():
    world = VirtualWorld(truth=circuit(thermal_resistance=35))
    given = "{supply_limit: 1.5 A, supply_voltage: 9 V, supply_output: on, load_current: 1 A}"
    gate = f"claims: {{up: {{gate: true, given: {given}, check: vout >= 4.9 V}}}}"
    world.grow("permit: {supply_voltage: any, load_current: any}\n" + gate)
    assert {value for name, value in world.commands if name == "supply_voltage"} == {0, 9}


@pytest.mark.parametrize("permitted", [False, True])
def test_patterns_never_change_a_verdict_and_set_only_what_is_permitted(permitted):
    rng = random.Random(4)
    for _ in range(40):
        volts, amps = rng.choice([6, 7.5, 9, 14]), rng.choice([0, 0.3, 1, 1.4])
        truth = circuit(
            reference=rng.choice([5, 5, 4.6, 5.3, 0]),
            lead_resistance=rng.choice([0.05, 0.05, 2, 1000]),
            input_shunt=rng.choice([1e6, 1e6, 0.4, 12]),
            thermal_resistance=rng.choice([2, 8, 35]),
        )
        task = LOOKING.replace("9 V", f"{volts} V").replace("1 A}", f"{amps} A}}")
        permit = f"permit: {{supply_voltage: [0 V, {volts} V], load_current: [0 A, {amps} A]}}"
        world, bare = VirtualWorld(truth=truth), VirtualWorld(truth=truth)
        assert world.grow(task + permit * permitted)["verdict"] == bare.run(task)["verdict"]
        assert permitted or settings_of(world) == settings_of(bare)
        most = {"supply_voltage": volts, "load_current": amps, "supply_limit": 1.5}
        assert all(value <= most[name] for name, value in world.commands if name in most)
        assert world.is_safe()


def test_a_pattern_of_ones_own_comes_first_and_replaces_its_namesake():
    own = experiment("means: mine").replace("mine:", "lead loss:", 1)
    result = VirtualWorld(truth=regulator(lead=3)).grow(OBJECTIVE, own)
    assert result.backbones[0] == "lead loss" and "supply reaches the input" not in result.statuses


GOOD = """patterns:
  sag:
    when: {role: output, unit: V, objection: too low}
    uses: {input: {unit: V}, dropout: {unit: V}, supply: {control: true, unit: V}}
    needs: dropout
    units:
      headroom: {check: input >= limit + dropout, given: {supply: 0.9 * supply}}
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("too low", "to low", 3, "Did you mean 'too low'"),
        ("when:", "wen:", 3, "Did you mean 'when'"),
        ("input >=", "inpt >=", 7, "Did you mean 'input'"),
        ("limit + dropout", "limit + 2 A", 7, "A"),
        ("needs: dropout", "needs: dropot", 5, "Did you mean 'dropout'"),
        ("0.9 * supply", "0.9 * input", 7, "under 'needs'"),
        ("supply: 0.9", "input: 0.9", 7, "can be read but not set"),
        ("too low}", "too low, if: input > 1 V}", 3, "not known yet"),
        ("given: {supply: 0.9 * supply}", "do: again", 7, "shape: action"),
        ("given: {supply: 0.9 * supply}", "after: later", 7, "not above it"),
        ("input >= limit + dropout", "upstream >= limit", 7, "each: link"),
        ("input >= limit + dropout", "supply >= 1 V", 7, "measures nothing"),
        ("input >= limit", "before(input) >= limit", 7, "ahead of a 'do'"),
        ("{input: {unit: V}", "{seen: {unit: V}", 4, "means something else"),
        ("sag:", "written:", 2, "Rename it"),
    ],
)
def test_a_mistake_in_a_pattern_is_named_with_its_line(old, new, line, words):
    assert read_own_patterns([Document("p.yaml", GOOD)])
    with pytest.raises(InputError, match=f"p.yaml:{line}.*{words}"):
        read_own_patterns([Document("p.yaml", GOOD.replace(old, new))])
