"""The camera frames among a run's raw replies, at a size for a page."""

import base64
from collections.abc import Collection
from typing import NamedTuple

from cognizer_ros.prerequisites import require_memory
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.store.archive import Row

_FORMATS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"II*\0": "tiff"}
_MOST_FRAMES, _LONGEST_SIDE, _LARGEST_PNG = 24, 960, 100_000


class Picture(NamedTuple):
    reading: Row
    address: str
    remark: str


def image_format(raw: bytes) -> str | None:
    return next((name for start, name in _FORMATS.items() if raw.startswith(start)), None)


def pictures(dossier: Dossier, frames: list[Row], telling: Collection[int]) -> list[Picture]:
    """Of too many: those that gave no value, the last of the `telling` ids, and the rest evenly."""
    urgent = [row for row in frames if row["id"] is None or row["id"] in telling]
    chosen = {row["rowid"]: row for row in urgent[-_MOST_FRAMES // 2 :]}
    rest = [row for row in frames if row["rowid"] not in chosen]
    room = min(len(rest), _MOST_FRAMES - len(chosen))
    spaced = (rest[n * (len(rest) - 1) // max(1, room - 1)] for n in range(room))
    chosen |= {row["rowid"]: row for row in spaced}
    found = []
    for rowid, reading in sorted(chosen.items()):
        (row,) = dossier.archive.query("SELECT raw FROM readings WHERE rowid = ?", (rowid,))
        if shown := _shown(row["raw"]):
            found.append(Picture(reading, *shown))
    return found


def _shown(raw: bytes) -> tuple[str, str] | None:
    # Only now: most runs have no frame, and OpenCV is slow to load.
    require_memory()
    import cv2
    import numpy as np

    try:
        pixels = cv2.imdecode(
            np.frombuffer(raw, np.uint8), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        )
    except cv2.error:
        return None
    if pixels is None:
        return None
    height, width = pixels.shape[:2]
    remark = f"{width} × {height}"
    if pixels.dtype != np.uint8:  # depth, mostly
        finite = np.where(np.isfinite(pixels), pixels, 0).astype(np.float32)
        pixels = (255 * finite.clip(0) / (finite.max() or 1)).astype(np.uint8)
        remark += ", white is the largest value"
    if (factor := _LONGEST_SIDE / max(height, width)) < 1:
        size = max(1, round(width * factor)), max(1, round(height * factor))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        remark += ", reduced"
    kind, data = "png", cv2.imencode(".png", pixels)[1]
    if len(data) > _LARGEST_PNG:
        kind, data = "jpeg", cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return f"data:image/{kind};base64,{base64.b64encode(bytes(data)).decode()}", remark
