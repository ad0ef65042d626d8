"""Writes recordings, with rosbags."""

from functools import cache, reduce

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

FORMATS = ("mcap", "db3", "bag")
START_NS = 1_700_000_000 * 10**9
_ADDED = {
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "acme_msgs/msg/Pump": "float32 litres\nbyte code\nstring mode\nbool on\nint16[] counts",
}


def message(kind, fields=None):
    """`fields` are by their dotted paths. A stamp is the time of receipt unless it is given."""
    return kind.replace("/", "/msg/"), fields or {}


@cache
def types(is_ros1):
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    for name, text in _ADDED.items():
        if name not in store.types:
            store.register(get_types_from_msg(text, name))
    return store


def write_bag(path, form, messages, silent=(), chunk_bytes=768_000):
    """Each message is (seconds, topic, what `message` gave). `silent` topics are only listed."""
    store = types(form == "bag")
    if form == "bag":
        writer, pack = rosbag1.Writer(path := path.with_suffix(".bag")), store.serialize_ros1
        writer.chunk_threshold = chunk_bytes
    else:
        plugin = rosbag2.StoragePlugin.MCAP if form == "mcap" else rosbag2.StoragePlugin.SQLITE3
        writer, pack = rosbag2.Writer(path, version=9, storage_plugin=plugin), store.serialize_cdr
    with writer:
        connect = cache(lambda topic, kind: writer.add_connection(topic, kind, typestore=store))
        for topic in silent:
            connect(topic, "std_msgs/msg/Float64")
        for at_s, topic, (kind, fields) in messages:
            raw = fields.get("raw") or pack(_filled(store, kind, fields, at_s), kind)
            writer.write(connect(topic, kind), _nanoseconds(at_s), raw)
    return path


def _nanoseconds(at_s):
    return START_NS + round(at_s * 1e9)


def _filled(store, kind, fields, at_s):
    filled, fields = _blank(store, (Nodetype.NAME, kind)), dict(fields)
    if hasattr(filled, "header"):
        stamp_s = fields.pop("stamp", at_s)
        stamp = filled.header.stamp
        stamp.sec, stamp.nanosec = divmod(0 if stamp_s is None else _nanoseconds(stamp_s), 10**9)
    for path, value in fields.items():
        *outer, name = path.split(".")
        owner = reduce(getattr, outer, filled)
        if isinstance(value, list) and value and isinstance(value[0], tuple):
            value = [_filled(store, *inner, at_s) for inner in value]
        setattr(owner, name if hasattr(owner, name) else name.upper(), value)  # K, in ROS 1
    return filled


def _blank(store, field):
    node, detail = field
    if node == Nodetype.NAME:
        return store.types[detail](*(_blank(store, f) for _, f in store.fielddefs[detail][1]))
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    (inner, element), length = detail
    if inner == Nodetype.NAME or element[0] == "string":
        return []
    return np.zeros(length if node == Nodetype.ARRAY else 0, element[0])
