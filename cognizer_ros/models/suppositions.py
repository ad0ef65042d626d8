"""The values that a model took for granted. Each is checked where a channel exists."""

from collections.abc import Iterable

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.report import Recorded, Report, Status
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.si import parse_amount
from cognizer_ros.models.translation import Supposition
from cognizer_ros.proposers.replies import tidy

_NEAR = 0.05


def judged(supposed: Iterable[Supposition], report: Report, rig: Rig) -> list[dict[str, str]]:
    """They are no part of the objective, and change no verdict."""
    records = {each.name: each for each in report.recorded}
    found = []
    for each in supposed:
        record, status = records.get(each.quantity), Status.NOT_RUN
        if record and record.value is not None and record.standing is not None:
            counts = any(c.counts(report.required_standing) for c in rig.channels[each.quantity])
            is_sound = counts and record.standing >= report.required_standing
            status = _status(each.value, record) if is_sound else Status.INCONCLUSIVE
        found.append(
            {"quantity": tidy(each.quantity), "value": tidy(each.value), "status": status.value}
        )
    return found


def _status(value: str, record: Recorded) -> Status:
    if record.low is None or record.high is None:
        return Status.PASSED if value == record.value else Status.FAILED
    try:
        number = float(parse_amount(value, record.unit))
    except InputError:
        return Status.NOT_RUN
    low, high = number - _NEAR * abs(number), number + _NEAR * abs(number)
    if low <= record.low and record.high <= high:
        return Status.PASSED
    return Status.FAILED if record.high < low or record.low > high else Status.INCONCLUSIVE
