"""Seeded runs of every kind audit clean, and no alteration or forgery does."""

import json
import math
import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing, nullcontext
from dataclasses import replace

import pytest
from faults.cases import Case
from stores import audited, on_record, restore, retract, sql
from virtual_world import POWERED, REGULATOR, WORKSHOP, VirtualWorld, regulator
from worlds import world_of

from cognizer_ros.auditing.audit import audit
from cognizer_ros.auditing.integrity import seal_of
from cognizer_ros.core.report import Consulted
from cognizer_ros.runtime.protocol import Cancel
from cognizer_ros.store.archive import Archive
from cognizer_ros.store.layout import SEALED, columns
from cognizer_ros.store.ledger import FILE_NAME, Ledger

RIG = (
    WORKSHOP.replace("LM2940]}", "LM2940], keeps: 1 h}")
    + """
  analyser:
    driver: serial
    port: /dev/zero
    identify: {query: "*IDN?", expect: PA}
    observe:
      power: {query: "POW?", unit: W, role: dc power, price: 500 s}
      volts: {query: "VOLT?", unit: V, role: dc voltage}
      amps: {query: "CURR?", unit: A, role: dc current}
"""
)
HEAD = f"""{POWERED}
params: {{limit: 4.9 V, soak: 30 ms}}
let: {{drop: vin - vout}}
record: [drop]
"""
SWEEP = "sweep: {load_current: [0 A, 0.5 A, 1 A]}"
CLAIMS = {
    "param": "vout >= limit",
    "let": "{check: drop < 4.5 V, record: [drop, vin]}",
    "fact": "part == LM7805",
    "total": f"{{{SWEEP}, check: spread(vout) <= 0.1 V and min(drop) > 1 V, record: vout}}",
    "fair": f"{{{SWEEP}, check: vout >= limit, valid_if: iout < 0.7 A}}",
    "patterns": "{given: {load_current: 1 A}, check: vout within 2 % of 5 V}",
    "repair": """{given: {load_current: 1 A}, check: vout >= limit,
        assumes: {headroom: {check: vin >= 7 V, remedy: {supply_voltage: 12 V}}}}""",
    "do": "{do: {press: down}, repeatable: true, check: strokes == before(strokes) + 1}",
    "borrowed": """{do: {tap: down}, repeatable: true, check: strokes > 9,
        assumes: {moved: strokes > before(strokes)}}""",
    "hold": "{hold: soak, check: vout >= limit}",
    "for": "{for: 50 ms, check: vout >= limit}",
    "eventually": "{eventually: 400 ms, for: 150 ms, check: vout >= limit}",
    "argued": "power < 1 W",
    "gate": "{gate: true, check: iin < 20 mA}",
}


def workshop(names, **faults):
    board = regulator(**faults)

    def truth(world):
        return (known := board(world)) | {"power": 0, "volts": known["vout"], "amps": known["iout"]}

    claims = "".join(f"  {name}: {CLAIMS[name]}\n" for name in dict.fromkeys(names))
    return VirtualWorld(RIG, truth), f"{HEAD}claims:\n{claims}"


def random_workshop(rng):
    names = [*rng.sample([*CLAIMS], 3), *["repair"] * (rng.random() < 0.2)]
    world, text = workshop(names, lead=rng.choice([0.05, 3]), reference=rng.choice([5, 5, 5, 4.7]))
    world.broken |= {"meter.vout"} if rng.random() < 0.1 else set()
    return world, text, {"subject": "SN-1", "params": rng.choice([(), ("limit=4.5 V",)])}


def random_rig(rng):
    case = Case(rng.getrandbits(32))
    world = world_of(case, broken={channel for channel in case.error if rng.random() < 0.05})
    return world, case.task(60), {}


def without_raw(world):
    """As a camera's readings come, whose frames are sent for."""
    for driver in (device.driver for device in world.bench.devices.values()):
        driver.read = lambda *asked, read=driver.read: replace(read(*asked), raw=b"")


def seeded_run(seed, ledger):
    rng = random.Random(seed)
    world, text, options = (random_workshop if seed % 3 else random_rig)(rng)
    if rng.random() < 0.2:
        without_raw(world)
    if rng.random() < 0.1:
        world.bench.at(rng.uniform(0.01, 1), Cancel)
    if rng.random() < 0.1:
        world.bench.at(
            rng.uniform(0.01, 1), lambda: world.bench.station.revoke([*world.rig.devices])
        )
    options |= {"repair": rng.random() < 0.7, "settle_all": rng.random() < 0.5}
    options |= {"budget_s": rng.choice([60, 60, 60, 0.8])}
    if rng.random() < 0.3:
        options["drafting"] = (Consulted("translate", "a question", "a task", 9, 0.01, ""),)
    steps = rng.randint(3, 60) if rng.random() < 0.15 else None
    return on_record(world, ledger, text, steps=steps, **options)


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    with closing(Ledger(store := tmp_path_factory.mktemp("seeded"))) as ledger:
        boards = ({}, {"lead": 3, "reference": 4.7})
        alone = (workshop([name], **faults) for name in CLAIMS for faults in boards)
        runs = [
            on_record(world, ledger, text, subject="SN-1", repair=True) for world, text in alone
        ]
        return store, runs + [seeded_run(seed, ledger) for seed in range(100)]


def reseal(store, run):
    """As a forger would."""
    with Archive(store) as archive:
        sql(store, "UPDATE seals SET digests = ? WHERE run = ?", seal_of(archive, run).text, run)


def test_runs_of_every_kind_hold_and_recompute_to_the_same_words(seeded):
    store, runs = seeded
    seen = set()
    for seed, run in enumerate(runs):
        result = audited(store, run)
        assert (result.holds, result.problems) == (True, []), seed
        seen.add(result.status.word)
        if not (report := result.report):
            continue
        for ours, told in zip(result.recomputed.report.claims, report["claims"], strict=True):
            if told["status"] in ("passed", "failed"):
                assert ours.reason == told["reason"], seed
                seen.add((told["name"], told["status"]))
                seen |= {"proposed"} if told["backbone"] != "written" else set()
        seen |= {"repaired"} if report["repaired"] else set()
        seen |= {"kept"} if any(each["source_run"] for each in report["evidence"]) else set()
        seen |= {"voided"} if "vouched" in report["reason"] else set()
    assert seen >= {(name, "passed") for name in {*CLAIMS, "moved"} - {"fair", "borrowed"}}
    assert seen >= {(name, "failed") for name in ("total", "fair", "hold", "for", "eventually")}
    assert seen >= {"verified", "refuted", "inconclusive", "interrupted"}
    assert seen >= {"proposed", "repaired", "kept", "voided"}


def changed(value, rng):
    if isinstance(value, str | bytes) and value and rng.random() < 0.8:
        at = rng.randrange(len(value))
        return value[:at] + value[at + 1 :]
    if isinstance(value, int | float):
        return value + 1 if isinstance(value, int) else math.nextafter(value, math.inf)
    return rng.choice([other for other in ("", b"", "x", 7) if other != value])


def alter(database, run, table, rng):
    """One change to one row, or nothing if the run has none. Gives the column, or what was done."""
    key, names = "id" if table == "runs" else "run", columns()[table]
    rows = database.execute(f"SELECT rowid, * FROM {table} WHERE {key} = ?", (run,)).fetchall()
    if not rows:
        return None
    place, *cells = rng.choice(rows)
    whole = {"runs": [], "seals": ["remove"]}.get(table, ["remove", "add", "run"])
    what = rng.choice([*names[1:], *whole])
    if what == "remove":
        database.execute(f"DELETE FROM {table} WHERE rowid = ?", (place,))
    elif what == "add":
        database.execute(f"INSERT INTO {table} SELECT * FROM {table} WHERE rowid = ?", (place,))
    else:
        value = changed(cells[names.index(what)], rng)
        database.execute(f"UPDATE {table} SET {what} = ? WHERE rowid = ?", (value, place))
    return what


def test_every_single_alteration_is_caught(seeded, tmp_path):
    store, rng, tried = shutil.copytree(seeded[0], tmp_path / "copy"), random.Random(1), Counter()
    tables = ["runs", "seals", "readings", *SEALED]
    # The archive's own connection, which sees a change that is then rolled back.
    with Archive(store) as archive, closing(sqlite3.connect(store / FILE_NAME)) as database:
        archive._database, archive.snapshot = database, nullcontext
        for _ in range(500):
            run, table = rng.choice(seeded[1]), rng.choice(tables)
            if what := alter(database, run, table, rng):
                assert audit(archive, run).is_unsound, (run, table, what)
                tried[table] += 1
            database.rollback()
    assert {*tried} == {*tables}


def test_nothing_of_a_run_is_outside_its_seal():
    of_runs = {table for table, names in columns().items() if "run" in names}
    assert of_runs == {*SEALED, "seals", "retractions"}


@pytest.mark.parametrize(
    "change", ["raw = raw || 'x'", "raw = x''", "note = 'x'", "note = ' (its frame was lost)'"]
)
def test_a_frame_is_sealed_though_it_came_later(tmp_path, change):
    without_raw(world := VirtualWorld())
    with closing(Ledger(tmp_path)) as ledger:
        run = on_record(world, ledger, REGULATOR)
    assert audited(tmp_path, run).holds
    assert sql(tmp_path, f"UPDATE readings SET {change} WHERE raw = ? RETURNING 1", b"a frame")
    assert "'readings'" in audited(tmp_path, run).problems[0]


def forge_a_pass(store, run):
    """Every account of the run now says that all passed, in agreement with the others."""
    ((text,),) = sql(store, "SELECT report FROM runs WHERE id = ?", run)
    report = json.loads(text) | {"verdict": "verified", "causes": []}
    for each in (*report["claims"], *report["checks"]):
        each["status"] = "passed"
    sql(store, "UPDATE checks SET status = 'passed' WHERE run = ?", run)
    sql(
        store,
        "UPDATE runs SET verdict = 'verified', report = ? WHERE id = ?",
        json.dumps(report),
        run,
    )
    reseal(store, run)


def test_a_forged_verdict_with_a_new_digest_fails_by_recomputation(seeded, tmp_path):
    store = shutil.copytree(seeded[0], tmp_path / "copy")
    runs = sql(store, "SELECT id FROM runs WHERE verdict != 'verified' ORDER BY rowid LIMIT 30")
    for (run,) in runs:
        kept = audited(store, run).digest
        forge_a_pass(store, run)
        assert audited(store, run).problems[0].startswith("the run: verdict is"), run
        assert audited(store, run, kept).problems[0] == f"its digest is not {kept}"
    assert len(runs) == 30


def rewrite_steps(store, run, rewrite):
    for place, text in sql(store, "SELECT rowid, steps FROM derivation"):
        steps = json.dumps([rewrite(step) for step in json.loads(text)])
        sql(store, "UPDATE derivation SET steps = ? WHERE rowid = ?", steps, place)
    forge_a_pass(store, run)


def test_a_forger_cannot_narrow_a_claim_to_the_points_that_passed(tmp_path):
    text = f"{POWERED}patterns: []\nclaims: {{rail: {{{SWEEP}, check: vout > 4.9 V}}}}"
    with closing(Ledger(tmp_path)) as ledger:
        run = on_record(VirtualWorld(truth=regulator(lead=3)), ledger, text, settle_all=True)

    def narrow(step):
        return step | {"trials": step["trials"][:1], "points": [0]} if "trials" in step else step

    rewrite_steps(tmp_path, run, narrow)
    assert '"inconclusive" when recomputed' in audited(tmp_path, run).problems[0]


def test_a_forger_cannot_hide_a_reading_that_disputes_a_pass(tmp_path):
    text = f"{POWERED}patterns: []\nclaims: {{rail: vout > 4 V}}\nrecord: vout"
    with closing(Ledger(tmp_path)) as ledger:
        run = on_record(
            VirtualWorld(error={"meter.vout": -3}, latency={"meter.vout": 1}), ledger, text
        )
    assert audited(tmp_path, run).status.word == "inconclusive"
    rewrite_steps(tmp_path, run, lambda step: step | {"up_to": 1} if "up_to" in step else step)
    assert any("does not pass with all" in each for each in audited(tmp_path, run).problems)


@pytest.mark.parametrize(
    ("statement", "found"),
    [
        ("UPDATE readings SET value = 'LM2940' WHERE source_run IS NULL", "did not read"),
        ("UPDATE readings SET standing = 'simulated' WHERE source_run IS NULL", "did not read"),
        ("UPDATE readings SET age_s = 3601 WHERE source_run NOT NULL", "older than"),
        ("INSERT INTO retractions SELECT id, '', 'why' FROM runs LIMIT 1", "retracted"),
        ("DELETE FROM runs WHERE rowid = 1", "which is not here"),
    ],
)
def test_a_kept_fact_is_followed_to_the_run_that_read_it(tmp_path, statement, found):
    with closing(Ledger(tmp_path)) as ledger:
        for _ in range(2):
            run = on_record(VirtualWorld(RIG), ledger, "check: part == LM7805", subject="SN-1")
    assert audited(tmp_path, run).holds
    sql(tmp_path, statement)
    reseal(tmp_path, run)
    result = audited(tmp_path, run)
    assert found in " ".join([*result.problems, *result.unaudited])


def test_a_retracted_run_does_not_hold_and_keeps_its_digest(tmp_path):
    with closing(Ledger(tmp_path)) as ledger:
        run = on_record(VirtualWorld(), ledger, REGULATOR)
    digest = audited(tmp_path, run).digest
    retract(tmp_path, run, "a bad meter")
    assert audited(tmp_path, run, digest).problems == ["it was retracted: a bad meter"]
    for change in ("UPDATE retractions SET reason = 'a slip'", "DELETE FROM retractions"):
        sql(tmp_path, change)
        assert "'retractions'" in audited(tmp_path, run).problems[-1]


def test_runs_that_were_stored_in_this_format_still_hold(tmp_path):
    store = restore(3, tmp_path / "store")
    results = [audited(store, run) for (run,) in sql(store, "SELECT id FROM runs ORDER BY rowid")]
    assert [(each.status.word, each.problems, each.unaudited) for each in results] == [
        ("verified", [], []),
        ("refuted", [], []),
        ("interrupted", [], []),
        ("verified", [], []),
        ("verified", ["it was retracted: the wrong board"], []),
    ]


@pytest.mark.parametrize(("version", "checks"), [(1, [1]), (2, [2, 2, 0])])
def test_older_runs_hold_only_in_part_and_migrating_changes_no_digest(tmp_path, version, checks):
    store = restore(version, tmp_path / "store")
    results = [audited(store, run) for (run,) in sql(store, "SELECT id FROM runs")]
    assert [(each.holds, each.problems, each.checks) for each in results] == [
        (False, [], count) for count in checks
    ]
    Ledger(store).close()
    assert [audited(store, each.run) for each in results] == results


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("UPDATE readings SET value = 0 WHERE id = 1", "but 0 in its row"),
        ("UPDATE runs SET verdict = 'refuted'", '"refuted" in its row'),
        ("DELETE FROM checks WHERE rowid = 2", "checks: "),
        ("UPDATE runs SET task = replace(task, '2 % of 5 V', '2 % of 6 V')", "when recomputed"),
    ],
)
def test_an_older_run_that_contradicts_itself_does_not_hold(tmp_path, change, found):
    sql(store := restore(2, tmp_path / "store"), change)
    assert found in " ".join(audited(store, "20270102-100756-15fa4524").problems)
