"""What a rig's next start finds of the controls that an earlier one moved."""

import pytest

from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.nodes import touch_note
from cognizer_ros.nodes.touch_note import TouchNote

BENCH = {name: ["bench.rig.yaml", "bench on ttyUSB0"] for name in ("limit", "volts", "output")}


@pytest.fixture
def start(notes):
    """Starts a rig's note, and gives it with what it found."""
    started = []

    def start(marks=BENCH):
        started.append(note := TouchNote(notes, marks))
        return note, note.open()

    yield start
    for note in started:
        note.close()


@pytest.fixture
def died(start):
    """With volts set, then the output, and the limit put ahead of both."""
    note, _ = start()
    for controls in (["volts"], ["volts", "output"], ["limit", "volts", "output"]):
        note.add(controls)
    note.close()
    return note


def test_it_is_found_in_order_until_it_has_been_made_safe(start, died, notes):
    for _ in range(2):
        note, left = start()
        assert (left, note.key) == (["limit", "volts", "output"], died.key)
        note.close()
    note, left = start()
    note.remove(left)
    note.close()
    assert not any(notes.iterdir())


def test_a_rig_that_was_moved_or_replugged_finds_it_and_no_other_does(start, died):
    assert start({name: ["other.rig.yaml", "bench on ttyUSB7"] for name in BENCH})[1] == []
    assert start({"volts": ["moved.rig.yaml", "bench on ttyUSB0"]})[1] == ["volts"]
    assert start({"limit": ["bench.rig.yaml", "bench on ttyUSB3"]})[1] == ["limit"]


def test_a_control_that_the_rig_has_lost_is_named(start, died, capsys):
    assert start({"renamed": BENCH["output"]})[1] == []
    assert "left limit, volts, output set" in capsys.readouterr().err
    assert len(start()[1]) == 3


def test_a_bench_that_a_live_run_has_moved_is_left_to_it(start):
    (live, _), (dead, _) = start(), start()
    live.add(["volts"]), dead.add(["output"]), dead.close()
    assert start()[1] == []
    live.remove(["volts"])
    assert start()[1] == ["output"]


def test_after_a_reboot_only_what_was_synced_counts(start, notes, tmp_path, monkeypatch):
    note, _ = start()
    note.add(["limit"]), note.remove(["limit"]), note.add(["volts"]), note.close()
    (path,) = notes.iterdir()
    header, present, *synced = path.read_text().split("\n")
    path.write_text("\n".join([header, "\0" * len(present), *synced, '["limit", "vo']))
    (tmp_path / "boot").write_text("another")
    monkeypatch.setattr(touch_note, "_BOOT_ID", tmp_path / "boot")
    assert start()[1] == ["limit", "volts"]


def test_nothing_moves_without_its_note(start, notes):
    notes.parent.mkdir(parents=True), notes.touch()
    note, _ = start()
    with pytest.raises(RefusedError, match="touched cannot be written: File exists"):
        note.add(["volts"])
