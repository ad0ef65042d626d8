"""Camera readings, from topics and from a device that OpenCV opens."""

import math
import os
import queue
import sqlite3
import struct
import threading
import time
from contextlib import ExitStack, closing, suppress
from decimal import Decimal

import cv2
import numpy as np
import pytest
from conftest import eventually
from robot import Leased
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_srvs.srv import SetBool

from cognizer_ros.drivers.base import Occasion, RefusedError, SteadyClock
from cognizer_ros.drivers.vision.frame import Frame, from_compressed, from_image
from cognizer_ros.drivers.vision.reading import CameraReading
from cognizer_ros.drivers.vision.schema import CameraObserve
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.station import Station
from cognizer_ros.store.ledger import FILE_NAME

LAMP = "lamp: {service: lamp, field: data, choices: {on: true, off: false}, safe: off}"
FOCAL = 320 / math.tan(math.radians(30))


def image(pixels, encoding, *, big=False, padding=0):
    pixels = np.asarray(pixels)
    rows = [row.astype(pixels.dtype.newbyteorder(">" if big else "<")).tobytes() for row in pixels]
    data = b"".join(row + b"\xff" * padding for row in rows)
    size = {"height": len(rows), "width": pixels.shape[1], "step": len(data) // len(rows)}
    return Image(encoding=encoding, is_bigendian=big, data=data, **size)


def compressed(pixels, kind=".png", format_="png", header=b""):
    return CompressedImage(format=format_, data=header + bytes(cv2.imencode(kind, pixels)[1]))


def look(frame, keys):
    frame = from_image(frame) if isinstance(frame, Image) else frame
    section = CameraObserve.model_validate(Document("rig.yaml", f"{{{keys}}}").data)
    return CameraReading(section).looker(Occasion())(frame, frame.encoded)


def noise(level, seed=0, size=(48, 64)):
    return (level + np.random.default_rng(seed).integers(0, 3, size)).astype(np.uint8)


def marker_at(x, z, yaw=0.0, number=7, onto=None):
    """A 10 cm marker as a 640 × 480 camera of 60° sees it."""
    known = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    drawn = cv2.aruco.generateImageMarker(known, number, 120)
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    points = [(x + u * math.cos(yaw), v, z - u * math.sin(yaw)) for u, v in 0.05 * square]
    seen = [(319.5 + FOCAL * a / c, 239.5 + FOCAL * b / c) for a, b, c in points]
    warp = cv2.getPerspectiveTransform(np.float32(59.5 + 60 * square), np.float32(seen))
    picture = cv2.warpPerspective(drawn, warp, (640, 480), borderValue=255)
    return picture if onto is None else np.minimum(picture, onto)


def qr(text):
    code = cv2.QRCodeEncoder.create().encode(text)
    return cv2.resize(
        np.pad(code, 4, constant_values=255), (264, 264), interpolation=cv2.INTER_NEAREST
    )


def test_r06_row_padding_is_not_pixels():
    frame = from_image(image(np.uint8([[10, 20], [30, 40]]), "mono8", padding=2))
    assert (frame.pixels.tolist(), look(frame, "read: mean").value) == ([[10, 20], [30, 40]], 25)


def test_every_layout_of_one_picture_reads_the_same():
    rng = np.random.default_rng(6)
    for _ in range(200):
        wide = rng.random() < 0.5
        bgr = rng.integers(0, 256 ** (1 + wide), (*rng.integers(1, 9, 2), 3)).astype(
            "u2" if wide else "u1"
        )
        order = rng.choice(["bgr", "rgb", "bgra", "rgba"])
        planes = dict(zip("bgr", np.moveaxis(bgr, 2, 0), strict=True), a=np.ones_like(bgr[..., 0]))
        stored = np.dstack([planes[letter] for letter in order])
        layout = {"big": bool(rng.integers(2)), "padding": int(rng.integers(4))}
        frame = from_image(image(stored, f"{order}{16 if wide else 8}", **layout))
        assert np.array_equal(frame.pixels, bgr)
        assert float(look(frame, "read: mean").value) == pytest.approx(bgr.mean())


@pytest.mark.parametrize(
    ("pixels", "encoding"),
    [
        (np.tile(np.uint8([[255, 0], [0, 0]]), (4, 4)), "bayer_rggb8"),
        (np.tile(np.uint8([[0, 0], [0, 255]]), (4, 4)), "bayer_bggr8"),
        (np.tile(np.uint8([[[90, 82], [240, 82]]]), (8, 4, 1)), "yuv422"),
        (np.tile(np.uint8([[[82, 90], [82, 240]]]), (8, 4, 1)), "yuv422_yuy2"),
    ],
)
def test_red_is_red_in_raw_encodings(pixels, encoding):
    assert look(image(pixels, encoding), "read: colour, colour: red").value == 100


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (Image(encoding="mono16", width=1280, height=2, step=1280, data=bytes(2560)), "malformed"),
        (
            Image(encoding="rgb8", width=1920, height=1080, step=5760, data=bytes(6266880)),
            "malformed",
        ),
        (Image(encoding="mono8", width=2, height=2, step=2, data=bytes(3)), "malformed"),
        (Image(encoding="mono8"), "malformed"),
        (Image(encoding="8UC3", width=1, height=1, step=3, data=bytes(3)), "not known"),
        (Image(encoding="", width=1, height=1, step=1, data=bytes(1)), "not known"),
        (CompressedImage(format="jpeg"), "malformed"),
        (
            CompressedImage(
                format="jpeg", data=compressed(noise(9, size=(99, 99)), ".jpg").data[:-99]
            ),
            "malformed",
        ),
    ],
)
def test_r07_a_frame_that_contradicts_itself_is_refused(message, reason):
    with pytest.raises(RefusedError, match=reason):
        (from_image if isinstance(message, Image) else from_compressed)(message)


@pytest.mark.parametrize("read", ["mean", "depth"])
def test_r09_depth_is_in_metres_of_the_pixels_that_have_one(read):
    found = look(image(np.uint16([[0, 1000, 0, 3000]]), "16UC1", big=True), f"read: {read}")
    assert (found.value, found.note) == (2, "50 % valid")
    assert (
        look(image(np.float32([[0, math.nan, 2]]), "32FC1"), f"read: {read}, unit: cm").value == 200
    )
    millimetres = image(np.float32([[543.116]]), "32FC1")
    assert float(look(millimetres, f"read: {read}, scale: 0.001").value) == pytest.approx(0.543116)
    for message, keys, reason in [
        (millimetres, "", "outside the range"),
        (millimetres, "unit: m, range: [0 m, 10 m]", "outside the declared range"),
        (image(np.uint16([[0, 0]]), "16UC1"), "", "none of its 2 pixels"),
        (image(np.float32([[-math.inf, 2]]), "32FC1"), "", "too close"),
        (image(np.uint16([[5]]), "mono16"), "unit: m", "not a depth image"),
    ]:
        with pytest.raises(RefusedError, match=reason):
            look(message, f"read: {read}, {keys}")


def test_compressed_depth_is_read_in_both_of_its_forms():
    whole = compressed(
        np.uint16([[0, 1500]]), format_="16UC1; compressedDepth png", header=bytes(12)
    )
    inverse = struct.pack("<iff", 0, 1000.0, -100.0)
    quantised = compressed(np.uint16([[0, 400]]), format_="32FC1; compressedDepth", header=inverse)
    found = [look(from_compressed(each), "read: depth").value for each in (whole, quantised)]
    assert found == [Decimal("1.5"), 2]


def test_a_region_narrows_any_reading_and_must_lie_in_the_frame():
    picture = np.zeros((10, 20, 3), np.uint8)
    picture[:, 15:] = (0, 200, 0)
    frame, green = Frame(picture), "read: colour, colour: green"
    assert look(frame, green).value == 25
    assert look(frame, f"{green}, region: [50 %, 0 %, 100 %, 100 %]").value == 50
    assert look(frame, f"{green}, region: [15, 0, 20, 5]").value == 100
    with pytest.raises(RefusedError, match="does not lie in") as refusal:
        look(frame, f"{green}, region: [15, 0, 21, 5]")
    assert refusal.value.raw.startswith(b"\x89PNG")


def test_a_blurred_picture_is_less_sharp():
    sharp = marker_at(0, 0.5)
    values = [look(Frame(p), "read: sharpness").value for p in (sharp, cv2.blur(sharp, (9, 9)))]
    assert values[0] > 10 * values[1] > 0


def test_a_marker_is_found_by_its_number_and_placed():
    frame = Frame(marker_at(0.1, 0.6, math.radians(30)))
    assert [look(frame, f"read: marker, marker: {n}").value for n in (7, 8)] == ["true", "false"]
    pose = "read: marker, marker: 7, size: 10 cm, fov: 60 deg, region: [50 %, 0 %, 100 %, 100 %], field:"
    found = [
        float(look(frame, f"{pose} {field}").value) for field in ("x", "y", "z", "yaw", "roll")
    ]
    assert found == pytest.approx([0.1, 0, 0.6, math.radians(30), 0], abs=0.02)
    with pytest.raises(RefusedError, match="ambiguous"):
        look(Frame(marker_at(0.25, 0.6, onto=frame.pixels)), f"{pose} z")


def test_a_qr_code_gives_its_text_only_if_it_is_the_one_in_view():
    assert look(Frame(qr("SN 17")), "read: qr").value == "SN 17"
    for picture, reason in [
        (np.hstack([qr("SN 17"), qr("SN 18")]), "ambiguous"),
        (noise(200), "no QR code"),
        (qr("\x1b[2J"), "not plain text"),
    ]:
        with pytest.raises(RefusedError, match=reason):
            look(Frame(picture), "read: qr")


def test_a_user_adds_a_reading_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "glare.py").write_text(
        "def count(frame, above): return (frame.pixels > int(above)).sum()"
    )
    (info := tmp_path / "glare-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: glare\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cognizer_ros.camera_readings]\nglare = glare:count\n")
    monkeypatch.syspath_prepend(tmp_path)
    frame = Frame(np.uint8([[1, 250, 255]]))
    assert look(frame, "read: glare, with: {above: 200}").value == 2
    with pytest.raises(RefusedError, match="'glare' failed"):
        look(frame, "read: glare")


def test_a_run_reads_raw_and_compressed_topics_and_keeps_each_frame(robot):
    picture = marker_at(0, 0.5)
    robot.publish("front/image_raw", image(picture, "mono8"), hz=10)
    matrix = [FOCAL, 0, 319.5, 0, FOCAL, 239.5, 0, 0, 1.0]
    robot.publish("front/camera_info", CameraInfo(width=640, height=480, k=matrix), hz=10)
    robot.publish("label/compressed", compressed(qr("0017"), ".jpg", "jpeg"), hz=10)
    rig = robot.rig(
        "dock: {topic: front/image_raw, read: marker, marker: 7, size: 10 cm, field: z},"
        "label: {topic: label/compressed, read: qr}"
    )
    task = "params: {serial: }\ncheck: dock within 1 cm of 0.5 m and label == serial"
    assert robot.solve(rig, task, "--set", "serial=0017")[0] == 0
    with closing(sqlite3.connect(robot.lab.store / FILE_NAME)) as ledger:
        kept = dict(ledger.execute("SELECT quantity, raw FROM readings"))
    assert np.array_equal(cv2.imdecode(np.frombuffer(kept["dock"], np.uint8), -1), picture)
    assert kept["label"].startswith(b"\xff\xd8")


def test_frames_left_for_later_are_given_once_and_do_not_pile_up(robot):
    robot.publish("image", lambda number: image(noise(100, number), "mono8"))
    eye = robot.device("q: {topic: image, read: mean}")
    seen = [eye.read("q", frame_later=True) for _ in range(12)]
    assert [(bool(s.frame), bool(s.raw)) for s in seen] == [(True, False)] * 8 + [(False, True)] * 4
    for each in seen[:8]:
        pixels = cv2.imdecode(np.frombuffer(eye.device.frames.take(each.frame), np.uint8), -1)
        assert pixels.mean() == pytest.approx(float(each.value), abs=1e-6)
        assert not eye.device.frames.take(each.frame)


class LitScene:
    """Its frames are stamped now, but show the lamp as it was `lag_s` ago."""

    def __init__(self, robot, lag_s=0.0, frozen=False):
        self.switched_at, self.lit = 0.0, False
        robot.node.create_service(SetBool, "lamp", self.switch)

        def frame(number):
            shown = self.lit if time.monotonic() > self.switched_at + lag_s else not self.lit
            return image(noise(0) if frozen else noise(200 * shown, number), "mono8")

        robot.publish("image", frame)

    def switch(self, request, response):
        if request.data != self.lit:
            self.switched_at, self.lit = time.monotonic(), request.data
        return SetBool.Response(success=True)


@pytest.mark.parametrize(("lag_s", "keys"), [(0.15, ""), (0.6, ", latency: 0.7 s")])
def test_r05_a_frame_exposed_before_a_command_does_not_count_as_after_it(robot, lag_s, keys):
    LitScene(robot, lag_s)
    device = robot.device(f"light: {{topic: image, read: mean{keys}}}", LAMP)
    assert device.read("light").value < 9 and device.set("lamp", "on").accepted
    assert device.read("light").value >= 200


@pytest.mark.parametrize(("frozen", "status"), [(False, 1), (True, 3)])
def test_a_change_counts_from_ahead_of_the_do_and_a_frozen_camera_shows_none(robot, frozen, status):
    LitScene(robot, frozen=frozen)
    rig = robot.rig("moved: {topic: image, read: change}", LAMP.replace("safe: off", "safe: hold"))
    ended, result = robot.solve(rig, "claims: {still: {do: {lamp: on}, check: moved < 1 %}}")
    assert ended == status and ("possibly frozen" if frozen else "100 %") in result["reason"]


def test_a_frozen_camera_does_not_show_that_nothing_moves(robot):
    LitScene(robot, frozen=True)
    rig = robot.rig("moved: {topic: image, read: change}")
    ended, result = robot.solve(rig, "claims: {still: {for: 200 ms, check: moved < 1 %}}")
    assert ended == 3 and "possibly frozen" in result["reason"]


@pytest.fixture
def webcam(tmp_path):
    """A stream that OpenCV opens. Like a driver, it holds four frames and drops newer ones."""
    os.mkfifo(path := tmp_path / "camera.y4m")
    scene, frames = {"level": 16, "on": True}, queue.Queue(4)

    def expose():
        while scene["on"]:
            with suppress(queue.Full):
                frames.put_nowait(bytes([scene["level"]]) * 320 * 240)
            time.sleep(scene.pop("pause_s", 0.02))

    def deliver():
        with suppress(BrokenPipeError, queue.Empty), path.open("wb", buffering=0) as pipe:
            pipe.write(b"YUV4MPEG2 W320 H240 F50:1 Cmono\n")
            while True:
                pipe.write(b"FRAME\n" + frames.get(timeout=3))

    for work in (expose, deliver):
        threading.Thread(target=work, daemon=True).start()
    yield path, scene
    scene["on"] = False


def camera(source, timeout="20 s"):
    keys = (
        f"driver: camera, source: {source}, timeout: {timeout}, observe: {{light: {{read: mean}}}}"
    )
    read = read_rig(Document("rig.yaml", f"devices: {{eye: {{{keys}}}}}"))
    return Device("eye", read.drivers["eye"], Station(read.rig, SteadyClock()))


def test_r16_a_device_gives_a_frame_from_after_the_request_and_not_from_its_queue(webcam):
    path, scene = webcam
    with ExitStack() as stack:
        device = Leased(camera(path), stack)
        assert device.read("light").value < 30
        time.sleep(0.3)  # long enough to fill any queue with dark frames
        scene["level"] = 200
        time.sleep(1)
        seen = device.read("light")
    assert seen.value > 180 and seen.raw.startswith(b"\x89PNG")


def test_a_device_is_watched_frame_by_frame_and_a_pause_is_a_gap(webcam):
    path, scene = webcam
    with ExitStack() as stack:
        device = Leased(camera(path), stack)
        eventually(lambda: device.read("light", watch="w").unbroken)
        for level in (200, 16):
            scene["level"] = level
            time.sleep(0.5)
        samples = [device.read("light", watch="w") for _ in range(2)]
        assert any(each.value > 180 for seen in samples for each in seen.passed_over)
        scene["pause_s"] = 0.9
        eventually(lambda: "sent nothing new" in device.read("light", watch="w").reason)


def test_a_missing_device_or_a_recording_is_no_camera(tmp_path):
    assert "cannot be opened" in camera(tmp_path / "video9", "0.5 s").open()
    cv2.imwrite(str(tmp_path / "still.png"), noise(200))
    assert "is a recording" in camera(tmp_path / "still.png").open()
