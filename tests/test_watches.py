"""What a watch must have seen before it passes or fails, on virtual time."""

from dataclasses import replace

import pytest
from stores import audited, on_record
from virtual_world import VirtualWorld
from worlds import rig

SECOND = "  e: {driver: serial, port: /dev/zero, observe: {slow: {query: Q}}}\n"


def bench(truth, names="a b c", read_s=0.005, slow_s=0.6):
    """One instrument with `names` and another with `slow`. `truth` takes a name and the time."""
    first = rig(";".join(f"{name}: unit: ''" for name in names.split()))
    text = f"devices:\n  {first.removeprefix('devices: {')[:-2]}\n{SECOND}"

    class Values(dict):
        def __missing__(self, name):
            return truth(name, world.clock.time)

    latency = {f"d.{name}": read_s for name in names.split()} | {"e.slow": slow_s}
    world = VirtualWorld(text, lambda _: Values(), latency)
    return world


def steady(name, time):
    return 1


def watching(names, keys):
    claims = ", ".join(f"{name} holds: {{{keys}, check: {name} > 0}}" for name in names)
    return f"budget: 200 s\nclaims: {{{claims}}}"


@pytest.mark.parametrize("down", "abc")
def test_watches_on_one_instrument_take_turns(down):
    world = bench(lambda name, time: int(name != down or not 1 < time < 3))
    assert world.run(watching("abc", "for: 4 s")).statuses[f"{down} holds"] == "failed"
    assert min(world.count(f"d.{name}") for name in "abc") > 50


def test_a_watch_that_keeps_its_instrument_busy_leaves_turns_for_other_reads():
    world = bench(lambda name, time: int(name == "a" or time > 5), read_s=0.02)
    task = "claims: {up: {hold: 1 s, check: b > 0}, steady: {for: 9 s, check: a > 0}}"
    assert world.run(task).statuses["up"] == "failed"


def test_a_hundred_watches_overlap():
    names = [f"q{number}" for number in range(100)]
    result = bench(steady, " ".join(names)).run(watching(names, "for: 6 s"))
    assert result["verdict"] == "verified" and result["spent_s"] < 8


@pytest.mark.parametrize("keys", ["for: 2 s", "eventually: 2 s"])
def test_a_gap_leaves_a_watch_open(ledger, keys):
    world = bench(lambda name, time: int(keys.startswith("for")))
    world.bench.at(0.5, lambda: world.latency.update({"d.a": 0.9}))
    world.bench.at(0.6, lambda: world.latency.update({"d.a": 0.005}))
    result = audited(ledger.path.parent, on_record(world, ledger, watching("a", keys)))
    assert result.holds and result.report["verdict"] == "inconclusive"
    assert "nothing was seen for 0.9" in result.report["reason"]


def test_a_quick_source_is_sampled_while_a_slow_one_is_read():
    task = "claims: {c: {for: 3 s, check: a > 0 and slow > 0}}"
    assert bench(steady).run(task)["verdict"] == "verified"
    dropout = bench(lambda name, time: int(name != "a" or not 0.8 < time < 0.9))
    assert dropout.run(task)["verdict"] == "refuted"


def test_a_slow_read_waits_for_a_watch_on_its_instrument_only_if_it_is_written_behind_it():
    def statuses(claims):
        world = bench(lambda name, time: int(name == "a" or time > 1))
        world.latency["d.b"] = 0.9
        return world.run(f"claims: {{{claims}}}", settle_all=True).statuses

    watch = "a: {for: 2 s, check: a > 0}"
    assert statuses(f"{watch}, b: b > 0") == {"a": "passed", "b": "passed"}
    assert statuses(f"b: b > 0, {watch}") == {"a": "inconclusive", "b": "failed"}


@pytest.mark.parametrize(
    ("from_s", "verdict"), [(0, "verified"), (0.7, "inconclusive"), (9, "refuted")]
)
def test_a_sample_decides_only_what_holds_wherever_it_was_taken(from_s, verdict):
    world = bench(lambda name, time: int(time >= from_s), read_s=0.6)
    assert world.run(watching("a", "eventually: 1 s"))["verdict"] == verdict


@pytest.mark.parametrize("gate", ["check: slow >= 0", "hold: 1.2 s, check: b >= 0"])
@pytest.mark.parametrize(("takes_s", "verdict"), [(1, "refuted"), (0.1, "verified")])
def test_a_watch_starts_with_its_visit_and_not_behind_the_gate(gate, takes_s, verdict):
    world = bench(lambda name, time: int(time >= takes_s), slow_s=1.2)
    task = f"claims: {{g: {{gate: true, {gate}}}, up: {{eventually: 0.3 s, check: a > 0}}}}"
    assert world.run(task)["verdict"] == verdict


def test_a_watch_beside_a_gate_counts_only_if_the_gate_passes():
    world = bench(steady)
    result = world.run("claims: {g: {gate: true, check: slow > 1}, up: {for: 50 s, check: a > 0}}")
    assert result.statuses == {"g": "failed", "up": "not_run"} and result["spent_s"] < 1


def test_tokens_spend_the_budget_and_pass_no_time():
    world = bench(steady)
    driver = world.bench.devices["e"].driver
    read = driver.read
    driver.read = lambda *args: replace(read(*args), tokens=12_000)
    result = world.run("claims: {asked: slow > 0, c: {for: 10 s, check: a > 0}}")
    assert result["verdict"] == "verified" and world.clock.time > 10 and result["spent_s"] > 22
