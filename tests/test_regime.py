"""What is learned between runs, on virtual time and a real ledger."""

import json
import random
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest
import yaml
from click.testing import CliRunner
from conftest import COGNIZER
from stores import restore, sql
from virtual_world import BENCH, POWERED, REGULATOR, WORKSHOP, VirtualWorld, regulator

from cognizer_ros.cli.commands.regime import regime as commands
from cognizer_ros.core.standing import Standing
from cognizer_ros.files.request import PatternFile
from cognizer_ros.regime import attempt
from cognizer_ros.store.ledger import Ledger

RAIL = POWERED.replace("on}", "on, load_current: 1 A}") + "check: vout within 2 % of 5 V\n"
KEEPING = WORKSHOP.replace("LM2940]", "LM2940], keeps: 30 days").replace(
    '"COUNT?"', '"COUNT?", keeps: 1 h'
)
PART = 'check: part == "LM7805"'


@pytest.fixture
def regime(ledger):
    def command(*words, status=0, store=ledger.path.parent):
        result = CliRunner().invoke(commands, [*map(str, words), "--store", str(store)])
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return command


class Line:
    """Boards of 24 claims, on one bench."""

    TASK = "claims: {" + ", ".join(f"c{n}: q{n} == 1" for n in range(24)) + "}"

    def __init__(self, ledger, standing="measured"):
        observe = ", ".join(f"q{n}: {{query: Q}}" for n in range(24))
        device = f"driver: serial, port: /dev/null, identify: {{query: I, expect: I}}, observe: {{{observe}}}"
        self.ledger, self.faults = ledger, ()
        self.world = VirtualWorld(
            f"standing: {standing}\ndevices: {{d: {{{device}}}}}",
            lambda world: {f"q{n}": int(n not in self.faults) for n in range(24)},
            {f"d.q{n}": 0.2 for n in range(24)},
        )

    def test(self, *faults, **options):
        """Gives how many readings it took."""
        self.faults = faults
        self.result = self.world.attempt(self.ledger, self.TASK, **options)
        assert self.result["verdict"] == ("refuted" if faults else "verified")
        return len(self.result["evidence"])


def test_the_eighth_board_is_refuted_at_once_and_a_good_one_is_checked_in_full(ledger):
    line = Line(ledger)
    assert line.test(20) == 21
    assert max(line.test(20) for _ in range(30)) <= 3
    assert line.test() == 24


def test_it_follows_a_change_in_the_population(ledger):
    line = Line(ledger)
    for _ in range(40):
        line.test(20)
    costs = [line.test(11) for _ in range(9)]
    assert costs[0] > 10 and max(costs[1:]) <= 2 and costs[-1] == 1


class Loaded:
    """Boards of six rails, each checked at three loads."""

    def __init__(self, ledger):
        observe = ", ".join(f"q{n}: {{query: Q}}" for n in range(6))
        act = "act: {load: {command: 'L {value}', range: [0, 2], safe: 0, settle: 50 ms}}"
        device = f"driver: serial, port: /dev/null, identify: {{query: I, expect: I}}, observe: {{{observe}}}, {act}"
        claims = (
            f"c{n} {a}: {{given: {{load: {a}}}, check: q{n} == 1}}"
            for a in range(3)
            for n in range(6)
        )
        self.ledger, self.task = (
            ledger,
            f"order: any\npatterns: []\nclaims: {{{', '.join(claims)}}}",
        )
        self.world = VirtualWorld(
            f"devices: {{d: {{{device}}}}}",
            lambda world: {
                f"q{n}": int(n != self.rail or world.settings.get("load", 0) not in self.loads)
                for n in range(6)
            },
            {f"d.q{n}": 0.2 for n in range(6)},
        )

    def test(self, rail, loads):
        """Gives the load at each reading."""
        self.rail, self.loads = rail, loads
        result = self.world.attempt(self.ledger, self.task)
        assert result["verdict"] == ("refuted" if loads else "verified")
        return [each["commanded"]["load"] for each in result["evidence"]]


def test_it_learns_which_state_shows_faults_and_looks_for_new_ones_there(ledger):
    line = Loaded(ledger)
    line.test(0, (0, 1, 2))  # met at no load, only because that comes first
    for rail in (1, 2, 0, 1, 2):
        line.test(rail, (2,))
    assert set(line.test(5, (0, 1, 2))) == {"2"}
    assert line.test(4, (0,))[-1] == "0"
    assert len(line.test(0, ())) == 18


def test_a_fault_that_hides_behind_the_usual_one_is_found_by_exploring(ledger, regime):
    line = Line(ledger)
    for _ in range(31):
        line.test(3, 22)
    assert {*regime("show", "--json")["claims"][0]["failures"]} == {"c3", "c22"}


def test_simulated_runs_steer_hardware_only_when_asked(ledger):
    simulated, real = Line(ledger, "simulated"), Line(ledger)
    for _ in range(5):
        simulated.test(20, accept=Standing.SIMULATED)
    assert real.test(20, learn_from=Standing.SIMULATED) == 1
    for _ in range(5):
        simulated.test(15, accept=Standing.SIMULATED)
    assert real.test(15, accept=Standing.SIMULATED) > 15


def test_what_hardware_taught_steers_a_simulation(ledger):
    Line(ledger).test(20)
    assert Line(ledger, "simulated").test(20, accept=Standing.SIMULATED) == 1


def test_evidence_that_was_not_admitted_teaches_nothing(ledger, regime):
    line = Line(ledger, "simulated")
    line.faults = (20,)
    assert line.world.attempt(ledger, line.TASK)["verdict"] == "inconclusive"
    assert regime("show", "--json")["claims"] == []


def test_a_failure_that_was_repaired_is_still_learned(ledger, regime):
    VirtualWorld(truth=regulator(lead=3)).attempt(ledger, REGULATOR, repair=True)
    assert [*regime("show", "--json")["claims"][0]["failures"]] == ["rail holds"]


def suspects(presumes, **checks):
    keys = f"presumes: {presumes}, " if presumes else ""
    lines = (
        f"  {name}: {{when: {{role: output, unit: V}}, {keys}uses: {{vin: {{role: input, unit: V}}}}, units: {{{name} is fine: {check}}}}}"
        for name, check in checks.items()
    )
    return (PatternFile("own.yaml", "patterns:\n" + "\n".join(lines)),)


@pytest.mark.parametrize(
    ("presumes", "tried"), [("[]", ["c"]), ("[a]", ["a", "c"]), ("", ["a", "b", "c"])]
)
def test_a_pattern_with_a_record_goes_first_as_far_as_it_presumes_no_other(ledger, presumes, tried):
    world = VirtualWorld(truth=regulator(lead=3))
    own = suspects(presumes, a="vin > 1 V", b="vin > 2 V", c="vin > 7 V")
    task = RAIL + "patterns: [a, b, c]"
    assert world.attempt(ledger, task, patterns=own).backbones[:3] == ["a", "b", "c"]
    assert world.attempt(ledger, task, patterns=own).backbones[: len(tried)] == tried


def test_a_favourite_that_always_fits_does_not_keep_itself_in_front(ledger):
    world, own = VirtualWorld(truth=regulator(lead=3)), suspects("[]", a="vin > 5 V", c="vin > 7 V")

    def finder():
        return world.attempt(ledger, RAIL + "patterns: [a, c]", patterns=own).blamed[0][0]

    assert [finder() for _ in range(3)] == ["c"] * 3
    world.truth = regulator(lead=5)
    assert [finder() for _ in range(30)][-13:] == ["a"] * 13


PERMITTED = f"""{RAIL}params: {{lot: A}}
permit: {{supply_voltage: [9 V, 12 V], supply_limit: [1.5 A, 2 A]}}"""
TWO_STEPS = PatternFile(
    "own.yaml",
    """patterns:
  upstream: {when: {role: output, unit: V}, uses: {vin: {role: input, unit: V}}, units: {fed: vin >= 7 V}}
  supply:
    when: {role: input, unit: V}
    uses: {vin: {role: input, unit: V}, supply_voltage: {role: supply, control: true, unit: V}}
    units: {supply is high enough: {check: vin >= 6.9 V, remedy: {supply_voltage: 12 V}}}
""",
)


def starved(ledger, task=PERMITTED, **options):
    return VirtualWorld(truth=regulator(lead=3)).attempt(ledger, task, repair=True, **options)


def has_used_a_learned_pattern(result):
    return any(name.startswith("learned") for name in result.backbones)


def test_a_confirmed_cause_becomes_a_pattern_for_that_task_whatever_a_rig_calls_its_parts(
    ledger, regime
):
    VirtualWorld(truth=regulator(lead=3)).attempt(ledger, PERMITTED, patterns=(TWO_STEPS,))
    assert regime("show", "--json")["patterns"] == [], "the cause was only suspected"
    source = starved(ledger, patterns=(TWO_STEPS,))
    (pattern,) = regime("show", "--json")["patterns"]
    assert (pattern["runs"], pattern["objection"]) == ([source["run"]], "")

    other = VirtualWorld(BENCH.replace("vin:", "input_voltage:"))
    other.truth = lambda w: (seen := regulator(lead=3)(w)) | {"input_voltage": seen["vin"]}
    result = other.attempt(ledger, PERMITTED, repair=True, task_name="moved.yaml")
    assert (result["verdict"], result.causes[0]) == ("verified", ("supply is high enough", True))
    assert regime("show", "--json")["patterns"][0]["runs"] == [source["run"], result["run"]]
    assert "admitted" in regime("show")


@pytest.mark.parametrize(
    ("task", "params"), [(PERMITTED.replace("2 %", "3 %"), ()), (PERMITTED, ("lot=B",))]
)
def test_a_task_with_the_same_name_and_goal_borrows_no_remedy(ledger, tmp_path, task, params):
    assert starved(ledger, patterns=(TWO_STEPS,))["repaired"]
    assert starved(ledger, REGULATOR)["repaired"]
    with closing(Ledger(tmp_path / "fresh")) as fresh:
        expected = starved(fresh, task, params=params)
    result = starved(ledger, task, params=params)
    assert (result["verdict"], result["repairs"]) == ("refuted", [])
    assert (result.causes, result.backbones) == (expected.causes, expected.backbones)


def test_the_demo_of_another_board_lends_the_regulator_no_cause(tmp_path):
    def demo(store, *words):
        command = [COGNIZER, "demo", *words, "--json", "--store", tmp_path / store]
        return json.loads(subprocess.run(command, capture_output=True).stdout)

    def causes(store):
        result = demo(store, "--fault", "thermal-foldback")
        return [(cause["claim"], cause["meaning"]) for cause in result["causes"]]

    assert demo("taught", "buck", "--fault", "open-lead")["repaired"]
    assert sql(tmp_path / "taught", "SELECT 1 FROM topics WHERE kind = 'patterns'")
    assert causes("taught") == causes("fresh")


def test_a_pattern_without_a_digest_serves_only_where_the_ledger_shows_its_task(
    ledger, regime, tmp_path
):
    source, stranger = starved(ledger, patterns=(TWO_STEPS,)), starved(ledger, RAIL)
    exported, file = yaml.safe_load(regime("export")), tmp_path / "regime.yaml"
    (pattern,) = exported["patterns"]
    del pattern["task"]

    def is_used(runs, store=ledger.path.parent, task=PERMITTED):
        file.write_text(yaml.safe_dump(exported | {"patterns": [pattern | {"runs": runs}]}))
        regime("import", file, store=store)
        assert "admitted" in regime("show", store=store)
        assert "task" not in yaml.safe_load(regime("export", store=store))["patterns"][0]
        with closing(Ledger(store)) as opened:
            return has_used_a_learned_pattern(starved(opened, task))

    assert not is_used([source["run"]], store=tmp_path / "elsewhere")
    assert not is_used([source["run"], stranger["run"]])
    assert not is_used([source["run"]], task=f"{PERMITTED}\ngoal: another")
    assert is_used([source["run"]])
    assert "task" in regime("show", "--json")["patterns"][0], "once it is confirmed again"


def test_a_pattern_that_would_have_changed_a_verdict_is_rejected_until_that_run_is_retracted(
    ledger, regime
):
    def limited(world):
        is_limited = world.settings.get("supply_limit", 0) < 2
        return regulator(lead=3 * is_limited)(world) | {"supply_mode": "CC" if is_limited else "CV"}

    own = PatternFile(
        "own.yaml",
        """patterns: {limit: {when: {role: output, unit: V}, uses: {vin: {role: input, unit: V}, mode: {role: mode, words: true}, supply_limit: {role: current limit, control: true, unit: A}},
      units: {limit is high enough: {check: mode == "CV" or vin >= 8 V, remedy: {supply_limit: 2 A}}}}}""",
    )
    world = VirtualWorld(truth=limited)
    world.attempt(ledger, f"{PERMITTED}\ngoal: another", repair=True, patterns=(own,))
    earlier = world.attempt(ledger, PERMITTED, repair=True, patterns=(own,))
    assert earlier["verdict"] == "verified"
    starved(ledger, patterns=(own, TWO_STEPS))
    (pattern,) = regime("show", "--json")["patterns"]
    assert (
        pattern["contradicted_by"] == earlier["run"] and "it was verified" in pattern["objection"]
    )
    assert not has_used_a_learned_pattern(starved(ledger, patterns=(own, TWO_STEPS)))

    regime("retract", earlier["run"], "--reason", "wrong fixture")
    starved(ledger, patterns=(own, TWO_STEPS))
    assert regime("show", "--json")["patterns"][0]["objection"] == ""


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The time of day, which has to keep ahead of virtual time."""
    clock = SimpleNamespace(at=1e9)

    def time():
        clock.at += 10
        return clock.at

    monkeypatch.setattr(attempt, "time", SimpleNamespace(time=time))
    return clock


def test_a_fact_serves_the_same_subject_with_its_age_until_it_is_too_old(ledger, clock):
    world = VirtualWorld(KEEPING)
    first = world.attempt(ledger, PART, subject="A")
    clock.at += 3 * 86_400
    again = world.attempt(ledger, PART, subject="A")
    (seen,) = again["evidence"]
    assert (again["verdict"], world.count("fixture.part")) == ("verified", 1)
    assert seen["source_run"] == first["run"] and seen["age_s"] == pytest.approx(3 * 86_400, abs=11)
    assert "read 3 days ago" in again["claims"][0]["reason"]
    for count, (subject, later_s) in enumerate(
        [("B", 0), ("", 0), ("", 0), ("A", 28 * 86_400), ("A", -60)], 2
    ):
        clock.at += later_s
        world.attempt(ledger, PART, subject=subject)
        assert world.count("fixture.part") == count


@pytest.mark.parametrize(
    ("between", "task", "is_reused"),
    [
        ("claims: {t: {do: {tap: down}, check: iin < 1 A}}", PART, True),
        ("claims: {t: {do: {tap: down}, check: iin < 1 A}}", "check: strokes >= 0", False),
        ("claims: {t: {do: {press: down}, check: iin < 1 A}}", PART, False),
        (
            "claims: {t: {do: {tap: down, supply_output: on}, check: iin < 1 A}}",
            PART,
            False,
        ),
        ('check: part == "LM2940"', PART, False),
        ("check: iin < 1 A", POWERED + PART, False),
        ("check: iin < 1 A", "claims: {g: {gate: true, " + PART + "}}", False),
        ("check: iin < 1 A", PART + "\nstanding: measured", True),
    ],
)
def test_a_fact_ends_with_whatever_may_have_changed_it(ledger, between, task, is_reused):
    world = VirtualWorld(
        KEEPING, broken={("supply_output", "on")} if "output" in between else set()
    )
    world.attempt(ledger, PART + " and strokes >= 0", subject="A")
    world.attempt(ledger, between, subject="A")
    (seen,) = world.attempt(ledger, task, subject="A")["evidence"]
    assert bool(seen["source_run"]) == is_reused


def test_no_fact_outlasts_a_clock_that_was_set_back(ledger):
    world, store = VirtualWorld(KEEPING), ledger.path.parent
    world.attempt(ledger, PART, subject="A")
    assert world.attempt(ledger, PART, subject="A")["evidence"][0]["source_run"]
    tomorrow = "strftime('%Y-%m-%dT%H:%M:%f+00:00', 'now', '1 day')"
    sql(store, f"UPDATE runs SET started_at = {tomorrow}, ended_at = {tomorrow}")
    world.attempt(ledger, PART, subject="B")
    assert not world.attempt(ledger, PART, subject="A")["evidence"][0]["source_run"]
    assert world.attempt(ledger, PART, subject="A")["evidence"][0]["source_run"]


def test_a_run_that_died_leaves_no_fact_and_a_simulated_one_none_for_hardware(ledger):
    world = VirtualWorld(KEEPING)
    world.attempt(ledger, PART, subject="A")
    world.bench.drive(world.begin(ledger, PART, subject="A").run)
    VirtualWorld("standing: simulated\n" + KEEPING).attempt(
        ledger, PART, subject="B", accept=Standing.SIMULATED
    )
    for subject in "AB":
        assert not world.attempt(ledger, PART, subject=subject)["evidence"][0]["source_run"]


def test_retracting_a_meter_takes_along_all_that_rested_on_it(ledger, regime):
    world = VirtualWorld(
        KEEPING.replace("via: {probe: input}", "via: {probe: input}, keeps: 1 day"),
        regulator(lead=3),
    )
    source = world.attempt(ledger, "check: vin < 1 V", subject="A")
    rested = world.attempt(ledger, "check: vin < 2 V", subject="A")
    world.attempt(ledger, PART, subject="B")
    repaired = world.attempt(ledger, REGULATOR, subject="C", repair=True)
    words = ("retract", "--device", "meter", "--reason", "out of calibration")
    before = regime("show", "--json")
    assert "subjects affected: A, C" in regime(*words, "--dry-run")
    assert "no run in that time" in regime(*words, "--until", "2020-01-01", status=2)
    assert regime("show", "--json") == before and before["patterns"]

    done = regime(*words, "--json")
    assert {run["run"]: run["rested_on"] for run in done["runs"]} == {
        source["run"]: "",
        repaired["run"]: "",
        rested["run"]: source["run"],
    }
    after = regime("show", "--json")
    assert not after["patterns"] and not any(task["failures"] for task in after["claims"])
    assert after["facts"] == 1 and "out of calibration" in after["changes"][0]["reason"]
    assert not world.attempt(ledger, "check: vin < 2 V", subject="A")["evidence"][0]["source_run"]
    regime("rollback", before["version"])
    assert not regime("show", "--json")["patterns"], "a rollback brings no retracted run back"


@pytest.mark.parametrize("seed", range(4))
def test_any_version_can_be_gone_back_to_and_a_retracted_run_leaves_no_trace(ledger, regime, seed):
    rng, line = random.Random(seed), Line(ledger)

    def held(*version):
        return {
            k: v for k, v in regime("show", *version, "--json").items() if k in ("claims", "prices")
        }

    seen = [held()]
    for _ in range(12):
        if rng.random() < 0.3:
            regime("rollback", back_to := rng.randrange(len(seen)))
            assert held() == seen[back_to]
        else:
            line.test(*rng.sample(range(24), rng.randrange(3)))
        seen.append(held())
    assert [held(version) for version in range(len(seen))] == seen
    line.test(5)
    assert held() != seen[-1] and "attempts" in regime("diff")
    regime("retract", "last", "--reason", "a mistake")
    assert held() == seen[-1]
    assert regime("diff", len(seen) - 1, "--json")["changes"] == []


def test_an_export_steers_another_store(ledger, regime, tmp_path):
    Line(ledger).test(20)
    VirtualWorld(truth=regulator(lead=3)).attempt(ledger, REGULATOR, repair=True)
    regime("export", "-o", file := tmp_path / "regime.yaml")
    assert "exists" in regime("export", "-o", file, status=2)
    assert "nothing differs" in regime("import", file)
    regime("import", file, store=tmp_path / "other")
    there, here = (
        yaml.safe_load(regime("export", store=tmp_path / "other")),
        yaml.safe_load(file.read_text()),
    )
    assert there == here | {"version": 1}
    with closing(Ledger(tmp_path / "other")) as other:
        assert Line(other).test(20) == 1


def test_an_import_may_raise_the_evidence_standard_and_never_lower_it(ledger, regime, tmp_path):
    VirtualWorld(truth=regulator(lead=3)).attempt(ledger, REGULATOR, repair=True)
    text, file = regime("export"), tmp_path / "regime.yaml"
    for old, new in (
        ("attested", "simulated"),
        ("field: learned", "field: learned\n    entails: true"),
    ):
        file.write_text(text.replace(old, new))
        assert "cannot lower the evidence standard" in regime("import", file, status=2)
    assert regime("export") == text

    world = VirtualWorld("standing: attested\n" + WORKSHOP)
    assert world.attempt(ledger, PART)["verdict"] == "verified"
    file.write_text("regime_format: 1\npolicy: {standard: measured}")
    regime("import", file)
    assert world.attempt(ledger, PART)["verdict"] == "inconclusive"
    file.write_text(text)
    assert "from measured to attested" in regime("import", file, status=2)


def test_what_a_store_of_format_2_had_learned_is_carried_over(regime, tmp_path):
    store = restore(2, tmp_path / "old")
    learned = [json.loads(text) for (text,) in sql(store, "SELECT learned FROM experience")]
    with closing(Ledger(store)) as ledger:
        Line(ledger).test()
    first = regime("show", 1, "--json", store=store)
    assert first["prices"] and all(entry["seconds"] in learned for entry in first["prices"])
    assert first["claims"] and all(entry["standing"] != "measured" for entry in first["claims"])
    assert len(first["prices"]) + len(first["claims"]) == len(learned)


def test_the_command_learns_and_keeps_facts_across_processes(lab):
    rig = lab.bench.rig
    rig.write_text(
        rig.read_text().replace("via: {probe: input}", "keeps: 1 h, via: {probe: input}")
    )
    options = {"task": lab.write("task.yaml", "check: vin < 1 V")}
    runs = [
        lab.run("--accept", "simulated", "--subject", "SN1", "--learn-from", "executed", **options)[
            1
        ]
        for _ in range(2)
    ]
    assert [(run["regime"], run["evidence"][0]["source_run"]) for run in runs] == [
        (0, ""),
        (1, runs[0]["run"]),
    ]
    command = [
        COGNIZER,
        "regime",
        "retract",
        runs[0]["run"],
        "--reason",
        "drift",
        "--store",
        lab.store,
    ]
    assert "subjects affected: SN1" in subprocess.check_output(command, text=True)
