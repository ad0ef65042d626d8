"""A reading speaks of its own moment, also where the state stays the same or comes back."""

import pytest
from stores import audited, on_record
from test_procedure import POWER, latching, subject, values

from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.store.archive import Archive


def stored(world, ledger, task, **options):
    """Return the report of a run on record, once its audit has held."""
    run = on_record(world, ledger, task, **options)
    store = ledger.path.parent
    assert not audited(store, run).problems
    with Archive(store) as archive:
        return Dossier(archive, run).report


def warming(world):
    """One degree for each second that the output has been on."""
    on_at = [at for _, name, value, at in world.events if (name, value) == ("output", "on")]
    return world.clock.time - on_at[0] if on_at else 0


@pytest.mark.parametrize("soak", ["hold: 3 s", "for: 3 s"])
def test_the_tasks_own_check_is_read_after_the_claims_have_waited(soak, ledger):
    task = f"{POWER}claims: {{cool: temp < 2, soak: {{{soak}, check: flag == 0}}}}\ncheck: temp < 2"
    report = stored(subject(temp=warming), ledger, task)
    assert report.verdict == "refuted"


def test_the_tasks_own_check_shares_readings_where_nothing_waits():
    world = subject()
    assert world.run(f"{POWER}claims: {{cool: temp < 2}}\ncheck: temp < 3")["verdict"] == "verified"
    assert world.count("fixture.temp") == 1


@pytest.mark.parametrize(("check", "verdict"), [("temp < 2.5", "refuted"), ("spread(temp) < 1", "refuted"), ("temp < 3.5", "verified")])  # fmt: skip
def test_neighbouring_repeats_of_a_sweep_are_each_held_and_read(check, verdict):
    world = subject(temp=warming)
    task = f"{POWER}claims: {{c: {{sweep: {{volts: [5 V, 5 V, 5 V]}}, hold: 1 s, check: {check}}}}}"
    assert (world.run(task)["verdict"], world.count("fixture.temp")) == (verdict, 3)


@pytest.mark.parametrize("order", ["written", "any"])
def test_a_hold_counts_from_the_claim_that_it_comes_after(order):
    task = f"""{POWER}order: {order}
claims:
  up: {{eventually: 5 s, check: temp > 2}}
  stays: {{after: up, hold: 1 s, check: temp < 2.9}}"""
    assert subject(temp=warming).run(task).statuses == {"up": "passed", "stays": "failed"}


def test_the_assumptions_of_a_watch_are_read_once_it_has_failed():
    task = f"""{POWER}claims:
  clear: flag == 0
  steady: {{for: 3 s, check: temp < 1, assumes: {{not tripped: flag == 0}}}}"""
    result = subject(temp=warming, flag=lambda world: int(warming(world) > 0.9)).run(task)
    assert result.causes == [("not tripped", False)]


LATER_TRIP = """claims:
  first: {check: vout > 5 V, assumes: {fed: {given: {volts: 1 V}, check: flag == 0}}}
  trips: {given: {wire: open}, check: flag == 1}"""


def test_a_cause_is_not_sought_on_a_subject_that_a_later_claim_has_changed():
    world = subject(flag=latching, vout=lambda world: 4 * (1 - latching(world)))
    result = world.run(LATER_TRIP, settle_all=True)
    assert (result["verdict"], result.statuses["fed"], result.causes) == ("refuted", "not_run", [])
    assert 1 not in values(world, "volts")


def test_a_cause_is_sought_after_later_claims_if_the_failure_still_reads_the_same():
    world = subject(flag=lambda world: 1, vout=lambda world: 4)
    assert world.run(LATER_TRIP, settle_all=True).causes == [("fed", False)]


MENDED = """  bright:
    given: {limit: 1 A}
    check: vout > 1 V
    assumes: {fed: {check: amps > 1 A, remedy: {%s: %s}}}"""


def fed(world):
    return 2 * ((2 in values(world, "limit")) or (15 in values(world, "volts")))


@pytest.mark.parametrize(
    ("keys", "remedy", "verdict"),
    [
        ("for: 1 s, ", ("volts", "15 V"), "refuted"),
        ("", ("limit", "2 A"), "refuted"),
        ("", ("volts", "15 V"), "verified"),  # the remedy has changed its state too
    ],
)
def test_a_remedy_for_one_claim_does_not_test_anothers_failure_away(keys, remedy, verdict, ledger):
    task = f"{POWER}claims:\n  steady: {{{keys}check: flag == 0}}\n{MENDED % remedy}"
    world = subject(flag=lambda world: int(1 not in values(world, "limit")), amps=fed, vout=fed)
    report = stored(world, ledger, task, settle_all=True, repair=True)
    assert (report.verdict, len(report.repairs)) == (verdict, 1)
    assert remedy[1] in [setting.shown for setting in report.settings]
