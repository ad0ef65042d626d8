"""Where the ledger is, and why it cannot be used there."""

import os
import sqlite3
from pathlib import Path

from cognizer_ros.core.errors import StoreError

FILE_NAME = "ledger.sqlite"


def default_store() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "cognizer"


def store_error(path: Path, verb: str, error: Exception) -> StoreError:
    cause, advice = getattr(error, "strerror", None) or str(error), ""
    # Its subclasses are for all but damage. A message that quotes damage may not be text.
    if type(error) is sqlite3.DatabaseError or isinstance(error, ValueError):
        advice = " It is damaged. Restore it from a copy, or choose another --store."
    elif cause == "database is locked":
        advice = " Another program is in the middle of changing it."
    elif cause == "disk I/O error":
        advice = " The disk may be full or failing."
    return StoreError(f"{path} cannot be {verb}: {cause}.{advice}")


def is_writable(path: Path) -> bool:
    """SQLite needs to write in its folder too."""
    return os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))
