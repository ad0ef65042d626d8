"""A run as CSV: one row for each value that a claim compared, that was kept, or that was read."""

import codecs
import csv
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, BinaryIO

from cognizer_ros.core.report import Evidence, Recorded
from cognizer_ros.core.settings import show_settings
from cognizer_ros.core.text import legible
from cognizer_ros.reports.claim_tree import ClaimTree, Twig
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.reports.measurement import Measurement
from cognizer_ros.reports.wording import origin

_COLUMNS = (
    *("run", "started_at", "subject", "verdict", "kind", "claim", "parent", "status", "check"),
    *("name", "value", "unit", "low", "high", "low_limit", "high_limit", "commanded"),
    *("channel", "standing", "at_s", "evidence", "reason"),
    *("low_strict", "high_strict", "margin", "outcome"),
)
_Cells = dict[str, Any]


def write(dossier: Dossier, file: BinaryIO) -> None:
    report = dossier.report
    # All text is quoted, so that a program that splits at semicolons finds no formula in it.
    writer = csv.DictWriter(codecs.getwriter("utf-8")(file), _COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    shared = {"run": report.run, "started_at": dossier.row["started_at"], "subject": report.subject}
    for row in _rows(dossier):
        cells = {**shared, "verdict": dossier.headline, **row}
        writer.writerow({name: _as_text(cell) for name, cell in cells.items()})


def _as_text(cell: object) -> object:
    """A spreadsheet takes text that starts with one of these for a formula, quoted or not."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + legible(cell)


def _rows(dossier: Dossier) -> Iterator[_Cells]:
    report, tree = dossier.report, ClaimTree(dossier.report)
    retracted = dossier.status.retracted
    yield {"kind": "run", "name": report.goal, "reason": retracted or report.reason}
    yield from ({"kind": "not confirmed safe", "reason": entry} for entry in report.unsafe)
    for kind, settings in (("param", report.params), ("meta", report.meta)):
        yield from ({"kind": kind, "name": each.control, "value": each.shown} for each in settings)
    for cause in report.causes:
        status = "confirmed" if cause.confirmed else "suspected"
        names = {"claim": cause.claim, "parent": cause.parent}
        yield {"kind": "cause", **names, "status": status, "reason": cause.reason}
    for twig in tree.twigs.values():
        of_claim = _of_claim(twig, tree)
        measurements = tree.measurements(twig.claim.comparisons)
        yield from [of_claim | _of_measurement(each) for each in measurements] or [of_claim]
    for kept in report.recorded:
        cells = {"name": kept.name, "claim": kept.claim, "reason": kept.reason}
        yield {"kind": "recorded", **cells, **_of_value(kept), "evidence": _ids(kept.evidence)}
    for seen in report.evidence:
        remarks = "; ".join(filter(None, (seen.note, origin(seen))))
        cells = {"name": seen.quantity, "channel": seen.channel, "reason": remarks}
        yield {
            "kind": "reading",
            **cells,
            **_of_value(seen),
            "at_s": seen.at_s,
            "evidence": _ids((seen.id,)),
        }


def _of_claim(twig: Twig, tree: ClaimTree) -> _Cells:
    claim = twig.claim
    return {
        "kind": "claim",
        "claim": claim.name,
        "parent": tree.twigs[claim.parent].claim.name if claim.parent else "",
        "status": claim.status.value,
        "check": claim.check,
        "evidence": _ids(claim.evidence),
        "reason": claim.reason,
    }


def _of_measurement(measurement: Measurement) -> _Cells:
    of, readings = measurement
    return {
        "name": of.name,
        "value": float(f"{of.value:.15g}"),
        "unit": of.unit,
        "low": of.low,
        "high": of.high,
        "low_limit": of.low_limit,
        "high_limit": of.high_limit,
        "commanded": show_settings(of.commanded),
        "channel": " ".join({reading.channel: None for reading in readings}),
        "standing": min(reading.standing for reading in readings).word,
        "at_s": measurement.at_s,
        "evidence": _ids(of.evidence),
        "low_strict": None if of.low_limit is None else int(of.low_strict),
        "high_strict": None if of.high_limit is None else int(of.high_strict),
        "margin": of.margin,
        "outcome": of.status.value,
    }


def _of_value(of: Evidence | Recorded) -> _Cells:
    return {
        "value": float(of.value) if isinstance(of.value, Decimal) else of.value,
        "unit": of.unit,
        "low": of.low,
        "high": of.high,
        "commanded": show_settings(of.commanded),
        "standing": "" if of.standing is None else of.standing.word,
    }


def _ids(ids: tuple[int, ...]) -> str:
    return " ".join(map(str, ids))
