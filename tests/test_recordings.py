"""Claims over recordings, which these tests write."""

import json
import math
import random
import sqlite3
import subprocess
import tracemalloc
from contextlib import closing

import cv2
import numpy as np
import pytest
import yaml
import zstandard
from bags import FORMATS, message, write_bag
from click.testing import CliRunner
from conftest import COGNIZER
from stores import audited
from virtual_world import CONFIG

import cognizer_ros
from cognizer_ros import InputError
from cognizer_ros.cli.commands.regime import regime
from cognizer_ros.replay import playback

RIG = """
devices:
  base:
    driver: ros
    timeout: 1 s
    observe:
      a: {topic: a, field: data}
      b: {topic: b, field: data}
      rough: {topic: a, field: data, accuracy: "0.5"}
      a_rate: {topic: a, read: rate}
      heat: {topic: heat, field: temperature, unit: degC}
      any_heat: {topic: heat, field: temperature, unit: degC, stamps: receipt}
      heat_age: {topic: heat, read: age, unit: ms}
      pitch: {topic: imu, field: orientation.pitch, unit: deg}
      turning: {topic: imu, field: angular_velocity.z, unit: deg/s}
      charge: {topic: battery, field: percentage, unit: "%"}
      ahead: {topic: scan, read: nearest, sector: [-20 deg, 20 deg], unit: cm}
      elbow: {joint: elbow, field: effort, unit: Nm}
      motors: {diagnostic: motors}
      lens_x: {transform: [odom, lens], field: x}
      brightness: {topic: cam/image, read: mean}
      moved: {topic: cam/image, read: change}
      dock: {topic: cam/image, read: marker, marker: 7, size: 10 cm, field: z}
      litres: {topic: pump, field: litres}
      code: {topic: pump, field: code}
      mode: {topic: pump, field: mode, text: true}
      pumping: {topic: pump, field: "on", choices: {yes: true, no: false}}
      second: {topic: pump, field: "counts[1]"}
      senders: {topic: a, read: publishers}
      asked: {topic: cmd, field: data}
    act:
      speed: {topic: cmd, field: data, range: [0, 1], safe: 0, max_time: 3 s}
"""


def numbers(topic, value, end=10, start=0, hertz=10):
    """`value` is a number, or gives one for each time. `None` sends nothing."""
    times = (tick / hertz for tick in range(round(start * hertz), round(end * hertz) + 1))
    found = ((at, value(at) if callable(value) else value) for at in times)
    return [
        (at, topic, message("std_msgs/Float64", {"data": v})) for at, v in found if v is not None
    ]


def heat(stamp):
    fields = ({"temperature": 20.0, "stamp": stamp(tick / 10)} for tick in range(51))
    return [(n / 10, "/heat", message("sensor_msgs/Temperature", f)) for n, f in enumerate(fields)]


class Desk:
    def __init__(self, folder):
        self.folder, self.store, self.count = folder, folder / "store", 0
        self.rig, self.task = folder / "rig.yaml", folder / "task.yaml"
        self.rig.write_text(RIG)

    def record(self, *topics, form="mcap", silent=()):
        self.count += 1
        ordered = sorted((each for topic in topics for each in topic), key=lambda each: each[0])
        self.bag = write_bag(self.folder / f"bag_{self.count}", form, ordered, silent, 20_000)
        return self.bag

    def solve(self, *claims, more="", **options):
        named = "".join(f"  c{number}: {claim}\n" for number, claim in enumerate(claims))
        self.task.write_text(f"goal: it went well\n{more}\nclaims:\n{named}")
        options = {"bag": self.bag, "store": self.store} | options
        self.result = cognizer_ros.solve(self.task, self.rig, **options)
        checked = audited(self.store, self.result["run"])
        assert checked.holds, checked.as_json
        self.reasons = [claim["reason"] for claim in self.result["claims"]]
        return " ".join(claim["status"] for claim in self.result["claims"])


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.mark.parametrize("form", FORMATS)
def test_a_plain_claim_is_of_every_message_and_a_failure_has_its_time(desk, form):
    desk.record(numbers("/a", lambda at: 7 if at == 6.3 else -at / 10), form=form)
    assert desk.solve("a < 7", "-1 <= a <= 7") == "failed passed"
    assert desk.reasons[0] == "base.a = 7 breaks 'a < 7' (at 6.300 s of the recording)"
    assert (
        desk.reasons[1]
        == "base.a = -1 to 7 (from 0.000 s to 10.000 s of the recording, at most 0.1 s apart)"
    )
    cited = [desk.result["evidence"][id_ - 1] for id_ in desk.result["claims"][1]["evidence"]]
    assert {each["value"] for each in cited} == {-1, 7}
    assert (desk.result["standing"], desk.result["meta"]) == ("attested", {"bag": str(desk.bag)})


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("topic", "child", "status", "said"),
    [
        ("/tf_static", "laser", "failed", "sector in base_link"),
        ("/tf", "laser", "failed", "sector in base_link"),
        ("/tf_static", "camera", "not_run inconclusive", "direction is unknown"),
        (None, None, "passed", "own frame laser"),
    ],
)
def test_a_sector_is_in_the_robots_frame_also_if_the_transform_was_recorded_late(
    desk, form, topic, child, status, said
):
    ranges = np.array([0.2 if 260 < n < 280 else 3 for n in range(360)], np.float32)
    angles = {"angle_max": math.radians(359), "angle_increment": math.radians(1)}
    fields = {"header.frame_id": "laser", "range_max": 9, "ranges": ranges, **angles}
    scans = [(n / 10, "/scan", message("sensor_msgs/LaserScan", fields)) for n in range(10)]
    turned = {f"transform.rotation.{part}": math.sqrt(0.5) for part in "zw"}
    names = {"header.frame_id": "base_link", "child_frame_id": child}
    links = {"transforms": [message("geometry_msgs/TransformStamped", names | turned)]}
    mounts = [(0.55, topic, message("tf2_msgs/TFMessage", links))] if topic else []
    desk.record(scans, mounts, form=form)
    assert desk.solve("ahead >= 50 cm") in status.split()
    assert said in " ".join([*desk.reasons, *(each["note"] for each in desk.result["evidence"])])


@pytest.mark.parametrize("form", FORMATS)
def test_each_kind_of_quantity_is_read_as_on_a_live_robot(desk, form):
    picture = np.full((240, 320), 255, np.uint8)
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    picture[90:150, 130:190] = cv2.aruco.generateImageMarker(markers, 7, 60)
    size, lens = {"height": 240, "width": 320}, np.array([300.0, 0, 160, 0, 300, 120, 0, 0, 1])

    def link(parent, child, x):
        names = {"header.frame_id": parent, "child_frame_id": child}
        fields = {**names, "transform.translation.x": x, "transform.rotation.w": 1}
        return message(
            "tf2_msgs/TFMessage",
            {"transforms": [message("geometry_msgs/TransformStamped", fields)]},
        )

    each_time = [
        ("/tf_static", link("base", "lens", 0.25)),
        ("/tf", link("odom", "base", 2)),
        ("/imu", message("sensor_msgs/Imu", {"orientation.y": math.sin(0.1), "orientation.w": math.cos(0.1), "angular_velocity.z": math.pi})),
        ("/battery", message("sensor_msgs/BatteryState", {"percentage": 0.8})),
        ("/scan", message("sensor_msgs/LaserScan", {"angle_min": -1, "angle_max": 1, "angle_increment": 0.25, "range_max": 9, "ranges": np.array([0.1, 9, 9, 9, 1.1, 9, 9, 9, 9], np.float32)})),
        ("/joint_states", message("sensor_msgs/JointState", {"name": ["wrist"], "effort": np.array([9.0])})),
        ("/joint_states", message("sensor_msgs/JointState", {"name": ["elbow"], "effort": np.array([2.5])})),
        ("/diagnostics", message("diagnostic_msgs/DiagnosticArray", {"status": [message("diagnostic_msgs/DiagnosticStatus", {"name": "motors", "level": 1})]})),
        ("/cam/camera_info", message("sensor_msgs/CameraInfo", {**size, "k": lens})),
        ("/cam/image", message("sensor_msgs/Image", {**size, "step": 320, "encoding": "mono8", "data": picture.ravel()})),
        ("/pump", message("acme_msgs/Pump", {"litres": 11.6, "code": -56, "mode": "fill", "on": True, "counts": np.array([1, 5], np.int16)})),
    ]  # fmt: skip
    desk.record(
        [(at, *each) for at in (0, 0.5) for each in each_time],
        heat(lambda at: at - 0.02)[:6],
        form=form,
    )
    claims = (
        "lens_x == 2.25 m",
        "pitch within 0.001 deg of 11.459 deg and turning within 1 % of 180 deg/s",
        "charge == 80 % and ahead == 110 cm and elbow == 2.5 Nm",
        'motors == "warn" and heat_age == 20 ms',
        f"brightness within 0.1 of {picture.mean():.2f} and dock within 2 cm of 50 cm",
        f"litres == 11.6 and second == 5 and code == {-56 if form == 'bag' else 200}",
        'mode == "fill" and pumping == "yes"',
    )
    assert desk.solve(*claims).split() == ["passed"] * len(claims), desk.reasons
    with closing(sqlite3.connect(desk.store / "ledger.sqlite")) as ledger:
        (frame,) = ledger.execute("SELECT raw FROM readings WHERE quantity = 'dock'").fetchone()
    assert np.array_equal(cv2.imdecode(np.frombuffer(frame, np.uint8), 0), picture)
    assert desk.solve("{check: moved < 1 %, for: 0.1 s}") == "inconclusive"
    assert "possibly frozen" in desk.reasons[0]


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("{check: a > 5, hold: 4 s}", "passed"),
        ("{check: a > 5, hold: 2.9 s}", "failed"),
        ("{check: a > 5, hold: 11 s}", "inconclusive"),
        ("{check: a < 5, for: 2.5 s}", "passed"),
        ("{check: a < 5, for: 3.5 s}", "failed"),
        ("{check: a < 99, for: 11 s}", "inconclusive"),
        ("{check: a > 5, hold: 3 s, for: 7 s}", "passed"),
        ("{check: a > 5, eventually: 3 s}", "passed"),
        ("{check: a > 5, eventually: 2.5 s}", "failed"),
        ("{check: a > 5, eventually: 2.95 s}", "inconclusive"),
        ("{check: a > 99, eventually: 11 s}", "inconclusive"),
        ("{check: a > 5, eventually: 4 s, for: 5 s}", "passed"),
        ("{check: a < 5, eventually: 2 s, for: 5 s}", "failed"),
    ],
)
def test_times_are_those_of_the_recording(desk, claim, status):
    desk.record(numbers("/a", lambda at: 9 if at >= 3 else 1))
    assert desk.solve(claim) == status, desk.reasons


@pytest.mark.parametrize(
    ("messages", "said"),
    [
        (numbers("/a", lambda at: None if 4 < at < 6 else 0), "nothing new on /a for 1 s (at 5.000"),
        (numbers("/a", 0, start=2), "nothing new on /a for 1 s (at 1.000"),
        (numbers("/a", 0, end=8), "nothing new on /a for 1 s (at 9.000"),
        (numbers("/a", lambda at: math.nan if at == 5 else 0), "not measured (NaN) (at 5.000"),
        (numbers("/a", lambda at: -math.inf if at == 5 else 0), "out of the sensor's range"),
        ([*numbers("/a", 0), (5, "/a", message("std_msgs/Float64", {"raw": b"\0\1\0\0"}))], "malformed"),
        (numbers("/aa", 0), "/a was not recorded. Did you mean '/aa'?"),
        ([(0, "/a", message("std_msgs/String"))], "is not a number"),
        ([(0, "/a", message("geometry_msgs/Point"))], "Point has no field 'data'"),
    ],
)  # fmt: skip
def test_what_was_not_recorded_is_never_verified(desk, messages, said):
    desk.record(messages, numbers("/b", 0))
    claims = (
        "a < 1",
        "a < 1 and b < 1",
        "{check: a < 1, for: 9.5 s}",
        "{check: a > 1, eventually: 9.5 s}",
    )
    assert desk.solve(*claims).split() == ["inconclusive"] * 4
    assert said in desk.reasons[0]


def test_a_counterexample_counts_beside_a_gap_and_a_hold_can_pass_one_by(desk):
    desk.record(numbers("/a", lambda at: None if 1 < at < 5 else at), numbers("/b", 0))
    held = ("{check: a < 11, hold: 4 s}", "{check: a < 11, hold: 5.05 s}")
    assert desk.solve("a < 9", *held) == "failed inconclusive passed"


@pytest.mark.parametrize(
    ("stamp", "said"),
    [(lambda at: None, "is zero"), (lambda at: min(at, 2), "nothing new"), (lambda at: at % 3, "backwards")],
)  # fmt: skip
def test_stamps_that_show_no_time_passing_give_no_value(desk, stamp, said):
    desk.record(heat(stamp))
    assert desk.solve("heat < 30 degC", "any_heat < 30 degC") == "inconclusive passed"
    assert said in desk.reasons[0]


def test_messages_of_one_instant_each_count(desk):
    desk.record(
        numbers("/a", 0), numbers("/a", 9, start=5, end=5), numbers("/a", 0, start=5, end=5)
    )
    assert desk.solve("a < 1") == "failed"
    desk.record(numbers("/a", math.nan, end=0), numbers("/a", 0))
    assert desk.solve("{check: a < 1, for: 1 s}") == "inconclusive"


def test_two_topics_are_compared_moment_by_moment(desk):
    desk.record(numbers("/a", math.sin), numbers("/b", math.sin, start=0.5))
    assert desk.solve("abs(a - b) < 0.11", "a != 5", "abs(a - b) < 0.05") == "passed passed failed"


def test_a_straddle_or_an_unfair_moment_is_inconclusive(desk):
    desk.record(
        numbers("/a", lambda at: 2 if at == 0 else 0), numbers("/b", lambda at: at, start=0.5)
    )
    claims = (
        "rough < 2.2",
        "rough < 2.2 and b < 11",
        "{check: a < 3, valid_if: b < 9}",
        "{check: a < 1, valid_if: b < 11}",
    )
    assert desk.solve(*claims).split() == ["inconclusive"] * 4
    assert "cannot decide" in desk.reasons[0] and "not a fair test" in desk.reasons[2]


def test_a_rate_shows_a_dropout_and_a_silent_topic_but_not_a_late_subscription(desk):
    desk.record(numbers("/a", 0, start=0.8), numbers("/b", 0))
    assert desk.solve("a_rate within 1 % of 10 Hz") == "passed"
    for a in (numbers("/a", lambda at: None if 4.6 < at < 5.4 else 0), numbers("/a", 0, end=9.3)):
        desk.record(a, numbers("/b", 0))
        assert desk.solve("a_rate > 8 Hz") == "failed"
    desk.record(numbers("/b", 0), silent=["/a"])
    assert desk.solve("a_rate == 0 Hz", "a < 1") == "passed inconclusive"
    desk.record(numbers("/b", 0))
    assert desk.solve("a_rate == 0 Hz") == "inconclusive"


def test_assumptions_are_checked_at_the_counterexample(desk):
    desk.record(numbers("/a", lambda at: at), numbers("/b", lambda at: 5 if 3 <= at < 4 else 0))
    assumes = "{then: b < 1, later: {check: b < 1, eventually: 1 s}, only then: a < 4}"
    assert desk.solve(f"{{check: a < 3.5, assumes: {assumes}}}") == "failed failed passed passed"
    assert [cause["claim"] for cause in desk.result["causes"]] == ["then"]


def test_nothing_can_be_acted_on(desk):
    desk.record(numbers("/a", 0), numbers("/cmd", 0))
    claims = (
        "a < 1",
        "{check: a < 1, given: {speed: 0}}",
        "{check: a < 1, sweep: {speed: [0, 1]}}",
        "{check: spread(a) < 1, sweep: {speed: [0, 1]}}",
        "a <= speed",
        "{check: a < 1, do: {speed: 1, for: 1 s}}",
        "a < 1",
    )
    assert desk.solve(*claims).split() == ["passed", *["not_run"] * 6]
    assert all("cannot be acted on" in reason for reason in desk.reasons[1:6])
    assert [each["commanded"] for each in desk.result["evidence"]] == [{}]
    assert desk.solve("a < 1", more="given: {speed: 0}") == "not_run"
    assert desk.solve("asked == 0", "senders == 1") == "inconclusive inconclusive"
    with pytest.raises(InputError, match="no remedy"):
        desk.solve("a < 1", repair=True)


def test_gates_and_records_work_as_ever(desk):
    desk.record(numbers("/a", lambda at: at))
    claims = ("{check: a < 11, gate: true}", "a < 1", "{check: a < 11, after: [c1]}")
    assert desk.solve(*claims, more="record: [a]") == "passed failed not_run"
    assert desk.result["recorded"][0]["value"] == 10


def test_a_recording_attests_at_best(desk):
    desk.record(numbers("/a", 0))
    assert desk.solve("a < 1", accept="measured") == "inconclusive"
    desk.record(numbers("/a", 0), [(0, "/clock", message("rosgraph_msgs/Clock"))])
    assert desk.solve("a < 1", "a > 1") == "inconclusive inconclusive"
    assert desk.solve("a < 1", accept="simulated") == "passed"
    desk.record(numbers("/a", 0))
    desk.rig.write_text(f"standing: simulated{RIG}")
    assert (desk.solve("a < 1"), desk.result["standing"]) == ("inconclusive", "simulated")


def test_a_store_that_asks_for_measurement_gets_no_verdict_from_a_recording(desk):
    desk.record(numbers("/a", 0))
    assert desk.solve("a < 1") == "passed"
    (stricter := desk.folder / "r.yaml").write_text(
        "regime_format: 1\npolicy: {standard: measured}"
    )
    CliRunner().invoke(regime, ["import", str(stricter), "--store", str(desk.store)])
    assert desk.solve("a < 1") == "inconclusive"


def test_names_are_relative_to_the_namespace(desk):
    desk.record(numbers("/a", 9), numbers("/rover/a", 0))
    assert desk.solve("a < 1", namespace="rover") == "passed"


def test_a_bag_without_definitions_has_the_usual_types_and_those_installed(desk):
    from cognizer_ros.msg import Limit
    from rclpy.serialization import serialize_message

    raw = serialize_message(Limit(low=4.0))
    (file,) = desk.record(numbers("/a", 0), numbers("/b", 0), form="db3").glob("*.db3")
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("DELETE FROM message_definitions")
        database.execute("UPDATE topics SET type = 'cognizer_ros/msg/Limit' WHERE name = '/b'")
        database.execute("UPDATE messages SET data = ? WHERE topic_id = 2", (raw,))
    desk.rig.write_text(RIG.replace("topic: b, field: data", "topic: b, field: low"))
    assert desk.solve("a == 0", "b == 4", bag=file) == "passed passed"


def test_a_folder_may_hold_the_parts_of_a_ros_1_recording(desk):
    for part in (numbers("/a", 0, end=5), numbers("/a", lambda at: at, start=5.1)):
        desk.record(part, form="bag")
    assert desk.solve("a < 11", "a < 9", bag=desk.folder) == "passed failed"


def test_a_split_and_compressed_bag_is_read_whole_unless_its_parts_go_back_in_time(desk):
    def joined(*parts):
        folders = [desk.record(part) for part in parts]
        index = yaml.safe_load((folders[0] / "metadata.yaml").read_text())
        about = index["rosbag2_bagfile_information"]
        about |= {"compression_format": "zstd", "compression_mode": "FILE"}
        about["relative_file_paths"] = [f"{folder.name}.mcap.zstd" for folder in folders]
        for folder, name in zip(folders, about["relative_file_paths"], strict=True):
            (folders[0] / name).write_bytes(
                zstandard.compress((folder / f"{folder.name}.mcap").read_bytes())
            )
        (folders[0] / "metadata.yaml").write_text(yaml.dump(index))
        return folders[0]

    first = numbers("/a", 0, end=5)
    assert (
        desk.solve("a < 11", "a < 9", bag=joined(first, numbers("/a", lambda at: at, start=4.9)))
        == "passed failed"
    )
    with pytest.raises(InputError, match="its times go back by 5 s"):
        desk.solve("a < 1", bag=joined(first, numbers("/a", 0, end=1)))


def test_the_chunks_of_a_ros_1_bag_may_overlap_in_time(desk):
    messages = [*numbers("/a", lambda at: at), *numbers("/b", lambda at: at)]
    chance = random.Random(1)
    messages.sort(key=lambda each: each[0] + 3 * chance.random())
    desk.bag = write_bag(desk.folder / "jumbled", "bag", messages, chunk_bytes=500)
    assert desk.solve("abs(a - b) < 0.11", "a < 7") == "passed failed"
    assert "a = 7 breaks 'a < 7' (at 7.000 s" in desk.reasons[1]


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_that_was_cut_short_gives_no_verdict(desk, form):
    bag = desk.record(numbers("/a", 0, hertz=100), form=form)
    (file,) = [bag] if form == "bag" else bag.glob(f"*.{form}")
    whole = file.read_bytes()
    for length in (0, 7, len(whole) // 2, len(whole) - 4096, len(whole) - 9):
        file.write_bytes(whole[:length])
        for path in {bag, file}:
            with pytest.raises(InputError, match=r"is damaged or no recording|holds only"):
                desk.solve("a < 1", bag=path)


def test_missing_messages_and_wrong_paths_are_refused(desk):
    (file,) = desk.record(numbers("/a", 0), form="db3").glob("*.db3")
    with closing(sqlite3.connect(file)) as database:
        with database:
            database.execute("DELETE FROM messages WHERE id = 50")
        with pytest.raises(InputError, match=r"lists 101 messages .* only 100"):
            desk.solve("a < 1")
        database.execute("PRAGMA journal_mode = WAL")
        with database:
            database.execute("DELETE FROM messages WHERE id = 51")
        with pytest.raises(InputError, match="-wal"):
            desk.solve("a < 1", bag=file)
    empty = desk.record(silent=["/a"])
    wrong = {
        "no such": "none.mcap",
        "a bag's folder, or": desk.rig,
        "neither": desk.store,
        "no messages": empty,
    }
    for said, path in wrong.items():
        with pytest.raises(InputError, match=said):
            desk.solve("a < 1", bag=path)


def test_the_budget_cuts_a_pass_short_and_then_only_a_counterexample_counts(desk, monkeypatch):
    monkeypatch.setattr(playback, "_BLOCK_BYTES", 20_000)
    desk.record(numbers("/a", 0))
    assert desk.solve("a < 1", "a > 1", budget=1e-6) == "inconclusive failed"
    assert "the budget ran out at 0.9 s of the recording's 10.0 s" in desk.reasons[0]


@pytest.mark.parametrize("form", ["db3", "bag"])  # these MCAP files have one chunk
def test_memory_does_not_grow_with_the_recording(desk, monkeypatch, form):
    monkeypatch.setattr(playback, "_BLOCK_BYTES", 200_000)
    peaks = []
    for end in (1, 10, 100):
        desk.record(numbers("/a", math.sin, end, hertz=100), form=form)
        tracemalloc.start()
        assert desk.solve("a <= 1", "a_rate >= 0 Hz") == "passed passed"
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 100_000  # 9,000 more messages


CHECKS = {
    "a < 8": lambda a, b: a < 8,
    "a != 0": lambda a, b: a != 0,
    "abs(a - b) <= 7": lambda a, b: abs(a - b) <= 7,
    "a > -6 or b > 0": lambda a, b: a > -6 or b > 0,
    "a * b < 40 and b > -9": lambda a, b: a * b < 40 and b > -9,
    "a > 5": lambda a, b: a > 5,
}


@pytest.mark.parametrize("seed", range(25))
def test_judging_by_stretches_agrees_with_judging_each_message(desk, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(playback, "_BLOCK_BYTES", chance.choice([1, 15_000, 10**7]))
    latest, sent, states = {"a": 2, "b": 2}, [], []
    for tick in range(120):
        name = "ab"[tick % 2] if tick % 8 < 2 else chance.choice("ab")
        latest[name] += chance.choice([-1, 0, 0, 1]) * (tick > 1)
        sent += numbers(f"/{name}", latest[name], tick / 10, tick / 10)
        states.append((tick / 10, name, *latest.values()))
    desk.record(sent)
    for timing in ("", ", hold: 3.05 s", ", for: 5.05 s", ", eventually: 5.05 s"):
        statuses = desk.solve(*(f"{{check: {check}{timing}}}" for check in CHECKS)).split()
        for (check, holds), status, reason in zip(
            CHECKS.items(), statuses, desk.reasons, strict=True
        ):
            names = {"a", "b"} & {*check.replace("(", " ").replace(")", " ").split()}
            truths = [(at, holds(a, b)) for at, name, a, b in states if name in names]
            truths = [(at, truth) for at, truth in truths if at > 3.05 or "hold" not in timing]
            truths = [(at, truth) for at, truth in truths if at or "b" not in names]
            sought = "eventually" in timing
            found = next((at for at, truth in truths if truth is sought), math.inf)
            limit = 5.05 if "5.05" in timing else 99
            if found < limit and found == 0.1 and " or " in check:
                assert status == "passed"  # `a` alone decides it, before `b` has come
            elif found < limit:
                assert status == ("passed" if sought else "failed"), (check, timing)
                assert f"at {found:.3f} s of" in reason
            elif found > limit + 1:
                assert status == ("failed" if sought else "passed"), (check, timing)
            else:
                assert status != "passed" or not sought


def test_the_command_takes_the_rig_of_the_live_robot(desk):
    volts = ((at, 12.2 - at / 10) for at in range(10))
    bag = desk.record(
        [
            (at, "/battery_state", message("sensor_msgs/BatteryState", {"voltage": v}))
            for at, v in volts
        ]
    )
    files = (CONFIG / "preflight.task.yaml", "--rig", CONFIG / "rover.rig.yaml", "--bag", bag)
    command = [COGNIZER, "run", *files, "--store", desk.store, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    assert (
        "11.4 V breaks 'battery_voltage >= 11.5 V' (at 8.000 s" in json.loads(done.stdout)["reason"]
    )
