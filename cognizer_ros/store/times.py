"""Times as the ledger holds them."""

from datetime import datetime, timezone

from cognizer_ros.core.errors import InputError


def stamp(moment: datetime) -> str:
    """As times are stored, so that they sort as text. One without a zone is in local time."""
    try:
        return moment.astimezone(timezone.utc).isoformat(timespec="milliseconds")
    except (OverflowError, ValueError):
        raise InputError(f"{moment} is too far from now. Give a nearer date.") from None


def now() -> str:
    return stamp(datetime.now(timezone.utc))
