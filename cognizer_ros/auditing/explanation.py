"""All that a stored run holds about one of its claims."""

from collections.abc import Iterator

from cognizer_ros.auditing.audit import Audit
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.settings import show_settings
from cognizer_ros.store.archive import Archive, Row

_LISTED = 10


def explain(archive: Archive, audited: Audit, name: str) -> Row:
    """`name` is a claim's name, its path, or its id in the report."""
    run, recomputed = audited.run, audited.recomputed
    if (report := audited.report or (recomputed.report.as_json if recomputed else None)) is None:
        raise InputError(f"{run} has no claims on record that can be read. Try `cognizer audit`.")
    paths = _paths(report["claims"])
    claim = _find(name, report["claims"], paths, run)
    branches = recomputed.tree.branches.values() if recomputed else ()
    obligation = next((branch.claim for branch in branches if branch.id == claim["id"]), None)
    rows = [*archive.rows("checks", run)]
    if recomputed and obligation:
        own = [
            row for row, key in zip(rows, recomputed.checked, strict=False) if key == obligation.key
        ]
    elif sum(other["name"] == claim["name"] for other in report["claims"]) == 1:
        own = [row for row in rows if row["claim"] == claim["name"] and not row["whole"]]
    else:
        own = []
    if not audited.report and own and own[-1]["status"] == claim["status"]:
        claim = claim | {"reason": own[-1]["reason"]}  # it also says what gave no value
    cited, parent = {*claim["evidence"]}, paths.get(claim["parent"], "")
    return {
        "run": run,
        "path": paths[claim["id"]],
        "claim": claim,
        "terms": dict(_terms(obligation)) if obligation else {},
        "evidence": [each for each in report["evidence"] if each["id"] in cited],
        "checks": [{key: row[key] for key in ("at_s", "status", "reason")} for row in own],
        "repairs": report["repairs"],
        "beneath": [each for each in report["claims"] if each["parent"] == claim["id"]],
        "causes": [
            cause
            for cause in report["causes"]
            if cause["parent"] == claim["name"]
            or (cause["claim"] == claim["name"] and parent.endswith(cause["parent"]))
        ],
        "decisions": [each for each in report["decisions"] if claim["name"] in each["claims"]],
    }


def _paths(claims: list[Row]) -> dict[int, str]:
    """By id. A claim comes after its parent."""
    paths: dict[int, str] = {}
    for claim in claims:
        above = paths.get(claim["parent"])
        paths[claim["id"]] = f"{above}/{claim['name']}" if above else claim["name"]
    return paths


def _find(name: str, claims: list[Row], paths: dict[int, str], run: str) -> Row:
    found = (
        [claim for claim in claims if paths[claim["id"]] == name]
        or [claim for claim in claims if paths[claim["id"]].endswith(f"/{name}")]
        or [claim for claim in claims if str(claim["id"]) == name]
    )
    if not found:
        hint = suggest(name, (claim["name"] for claim in claims))
        raise InputError(f"{run} has no claim '{name}'. {hint}")
    if len(found) > 1:
        choices = (f"\n  {c['id']}: {paths[c['id']]} ({c['backbone']})" for c in found[:_LISTED])
        raise InputError(
            f"{len(found)} claims are called '{name}'. Give a number:{''.join(choices)}"
        )
    return found[0]


def _terms(claim: Obligation) -> Iterator[tuple[str, str]]:
    """What it demands beside its check, by the keys of a task file."""
    unit, timing = claim.unit, claim.timing
    if unit.check.spelled_out:
        yield "that is", " ".join(unit.check.spelled_out.split())
    if unit.valid_if:
        yield "valid_if", unit.valid_if.text
    for axis in unit.sweep:
        values = [setting.shown for setting in axis]
        shown = values if len(values) <= _LISTED else [*values[:2], "…", values[-1]]
        yield f"sweep {axis[0].control}", ", ".join(shown)
    if do := unit.do:
        lasting = f" for {do.duration_s:g} s" if do.duration_s else ""
        ending = f" until {do.until.text}" if do.until else ""
        yield "do", show_settings(do.settings) + lasting + ending
    waits = {"hold": timing.hold_s, "eventually": timing.eventually_s, "for": timing.for_s}
    yield from ((key, f"{seconds:g} s") for key, seconds in waits.items() if seconds)
    if unit.gate:
        yield "gate", "true"
    yield "standing", claim.standing.word
