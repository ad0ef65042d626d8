"""A run as an MCAP file of ROS 2 messages, with their definitions."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.serialization import serialize_message
from rclpy.time import Time
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Float64, Header, String

import cognizer_ros.msg as msg
from cognizer_ros.core.entries import Phase
from cognizer_ros.core.revive import revive
from cognizer_ros.core.settings import Setting
from cognizer_ros.files.shipped import shipped
from cognizer_ros.nodes.health import level_of
from cognizer_ros.nodes.wire import fill
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.reports.frames import image_format

_MOST_CHANNELS = 200
"""For each to get a topic of its own, to plot."""
_MESSAGE_TYPE = re.compile(r"\w+/msg/\w+")
_CDR = (b"\0\0\0", b"\0\1\0")


class _Message(NamedTuple):
    at_s: float
    topic: str
    kind: str
    data: bytes | int
    """Or the row of `readings` that holds it, since all the frames may not fit in memory."""


def write(dossier: Dossier, file: BinaryIO) -> None:
    messages = sorted((*_replies(dossier), *_of_run(dossier)), key=lambda each: each.at_s)
    with TemporaryDirectory() as folder:
        bag = Path(folder) / "run"
        with Writer(bag, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
            connections = {
                (topic, kind): writer.add_connection(topic, kind, typestore=_types())
                for topic, kind in {(each.topic, each.kind): None for each in messages}
            }
            for at_s, topic, kind, data in messages:
                data = data if isinstance(data, bytes) else _raw(dossier, data, at_s)
                writer.write(connections[topic, kind], _time(dossier, at_s).nanoseconds, data)
        with next(bag.glob("*.mcap")).open("rb") as written:
            shutil.copyfileobj(written, file)


@cache
def _types() -> Typestore:
    types = get_typestore(Stores.ROS2_JAZZY)
    for path in shipped("msg").glob("*.msg"):
        types.register(get_types_from_msg(path.read_text("utf-8"), f"cognizer_ros/msg/{path.stem}"))
    return types


def _of_run(dossier: Dossier) -> Iterator[_Message]:
    report = dossier.report
    for reading in report.evidence:
        yield _message(reading.at_s, "/cognizer/evidence", fill(msg.Evidence(), reading))
    are_few = len({reading.channel for reading in report.evidence}) <= _MOST_CHANNELS
    for reading in report.evidence if are_few else ():
        value = reading.value
        plain = String(data=value) if isinstance(value, str) else Float64(data=float(value))
        yield _message(reading.at_s, _topic("readings", reading.channel), plain)
    for check in report.checks:
        yield _message(check.at_s, "/cognizer/checks", fill(msg.CheckReport(), check))
    for repair in report.repairs:
        yield _message(repair.at_s, "/cognizer/repairs", fill(msg.RepairReport(), repair))
    rows = dossier.archive.rows
    for row, decision in zip(rows("decisions", dossier.id), report.decisions, strict=False):
        yield _message(row["at_s"], "/cognizer/decisions", fill(msg.Decision(), decision))
    for row in rows("actions", dossier.id):
        if row["phase"] in (Phase.COMMANDED, Phase.MADE_SAFE):
            setting = fill(msg.Setting(), revive(Setting, row))
            yield _message(row["at_s"], "/cognizer/commands", setting)
    ended_s = report.spent_s + report.safing_s
    if dossier.has_verdict and dossier.status.retracted is None:
        # Stored text does not say which of these only look like numbers.
        meta = tuple(Setting(each.control, each.shown) for each in report.meta)
        yield _message(ended_s, "/cognizer/report", fill(msg.Report(), replace(report, meta=meta)))
    yield _message(ended_s, "/diagnostics", _diagnostics(dossier, ended_s))


def _diagnostics(dossier: Dossier, at_s: float) -> Any:
    report, retracted = dossier.report, dossier.status.retracted
    values = {"run": report.run, "reason": report.reason, "unsafe": "; ".join(report.unsafe)}
    status = DiagnosticStatus(
        level=level_of(report) if retracted is None else DiagnosticStatus.ERROR,
        name=f"cognizer: {report.goal}",
        message=dossier.headline,
        hardware_id=report.subject,
        values=[
            KeyValue(key=k, value=v) for k, v in (values | {"retracted": retracted}).items() if v
        ],
    )
    return DiagnosticArray(header=Header(stamp=_time(dossier, at_s).to_msg()), status=[status])


def _replies(dossier: Dossier) -> Iterator[_Message]:
    """Frames, and the standard messages that readings were taken from."""
    start = "coalesce(substr(CAST(raw AS BLOB), 1, 4), x'') AS start"
    query = f"SELECT rowid, at_s, channel, note, {start} FROM readings WHERE run = ?"
    for row in dossier.archive.query(query, (dossier.id,)):
        kind = "".join(_MESSAGE_TYPE.findall(row["note"] or "")[-1:])
        if image_format(row["start"]):
            topic = f"{_topic('frames', row['channel'])}/compressed"
            yield _Message(row["at_s"], topic, "sensor_msgs/msg/CompressedImage", row["rowid"])
        elif row["start"].startswith(_CDR) and kind in _types().types:
            yield _Message(row["at_s"], _topic("sources", row["channel"]), kind, row["rowid"])


def _raw(dossier: Dossier, rowid: int, at_s: float) -> bytes:
    (row,) = dossier.archive.query("SELECT channel, raw FROM readings WHERE rowid = ?", (rowid,))
    if not (kind := image_format(row["raw"])):
        return bytes(row["raw"])
    header = Header(stamp=_time(dossier, at_s).to_msg(), frame_id=row["channel"])
    return bytes(serialize_message(CompressedImage(header=header, format=kind, data=row["raw"])))


def _message(at_s: float, topic: str, message: Any) -> _Message:
    kind = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
    return _Message(at_s, topic, kind, serialize_message(message))


def _topic(group: str, channel: str) -> str:
    return f"/cognizer/{group}/" + re.sub(r"[^A-Za-z0-9_/]", "_", channel.replace(".", "/"))


def _time(dossier: Dossier, at_s: float) -> Time:
    return Time(nanoseconds=round(dossier.started_at.timestamp() * 1e3) * 10**6 + round(at_s * 1e9))
