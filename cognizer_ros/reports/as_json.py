"""A run as the object that `cognizer run --json` printed."""

import json
from typing import BinaryIO

from cognizer_ros.reports.dossier import Dossier


def write(dossier: Dossier, file: BinaryIO) -> None:
    file.write(f"{json.dumps(dossier.as_json)}\n".encode())
