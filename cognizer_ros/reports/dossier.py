"""All that a ledger holds about one run, whichever way it ended."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

from cognizer_ros.core.entries import Phase
from cognizer_ros.core.errors import InputError, StoreError
from cognizer_ros.core.report import Report, Status, Verdict
from cognizer_ros.core.revive import revive, revive_rig
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting
from cognizer_ros.core.standing import Standing
from cognizer_ros.files.stored_task import stored_task
from cognizer_ros.reports.wording import headline
from cognizer_ros.store.archive import INTERRUPTED, RUNNING, Archive, Row

_JSON_COLUMNS = ("commanded", "evidence", "claims", "options", "settings")
_ENDINGS = {
    RUNNING: "It was still running when this was written.",
    INTERRUPTED: "Its process ended before it reached one.",
}


class Dossier:
    def __init__(self, archive: Archive, run: str) -> None:
        self.archive, self.id = archive, run
        self.status = archive.status(run)
        self.row = archive.run(run)
        self.has_verdict = self.status.word in (verdict.value for verdict in Verdict)

    @cached_property
    def as_json(self) -> Row:
        """As `--json` gave it. Of a run without a verdict, the same fields from what it wrote."""
        with self._reading():
            fields = dict(json.loads(self.row["report"])) if self.has_verdict else self._so_far()
        retracted = self.status.retracted
        return fields if retracted is None else fields | {"retracted": retracted}

    @cached_property
    def report(self) -> Report:
        """Look at `has_verdict` before its verdict."""
        return self._revived()

    @cached_property
    def findings(self) -> Report:
        """The report without how it was arrived at, which is most of its size."""
        return self._revived(decisions=(), consultations=())

    def _revived(self, **instead: object) -> Report:
        verdict = self.as_json.get("verdict") or Verdict.INCONCLUSIVE
        with self._reading():
            report = revive(Report, self.as_json | {"verdict": verdict} | instead)
            if all("comparisons" in claim for claim in self.as_json["claims"]):
                return report
            from cognizer_ros.reports.backfill import with_comparisons  # loads the solver

            return with_comparisons(report, self.row, self.rig, self.archive)

    @property
    def headline(self) -> str:
        words = headline(self.report) if self.has_verdict else f"no verdict ({self.status.word})"
        return words if self.status.retracted is None else f"retracted, was {words}"

    @property
    def started_at(self) -> datetime:
        with self._reading():
            return datetime.fromisoformat(self.row["started_at"])

    @property
    def task_file(self) -> str:
        return Path(self.row["task_name"]).name

    @cached_property
    def rig(self) -> Rig:
        with self._reading():
            return _rig(self.row["devices"])

    def _so_far(self) -> Row:
        row, checks = self.row, self._rows("checks")
        columns = "id, quantity, value, unit, low, high, channel, standing, commanded, epoch, at_s"
        columns += ", note, source_run, age_s"
        query = f"SELECT {columns} FROM readings WHERE run = ? AND id ORDER BY rowid"
        evidence = [*map(_decoded, self.archive.query(query, (self.id,)))]
        actions, repairs = [*self.archive.rows("actions", self.id)], self._rows("repairs")
        unsafe = [
            f"{setting.control}: last set to {setting.shown}" for setting in self._left(actions)
        ]
        return {
            "run": self.id,
            "goal": row["goal"],
            "verdict": None,
            "status": self.status.word,
            "reason": row["reason"] or _ENDINGS.get(self.status.word, ""),
            "standing": min(
                (each["standing"] for each in evidence), key=Standing.parse, default=None
            ),
            "required_standing": row["required_standing"],
            "repaired": bool(repairs),
            "safe": not unsafe,
            "unsafe": unsafe,
            "budget_s": row["budget_s"],
            "spent_s": max((each["at_s"] for each in (*evidence, *checks, *actions)), default=0.0),
            "params": json.loads(row["params"] or "{}"),
            "subject": row["subject"] or "",
            "meta": json.loads(row["meta"] or "{}"),
            "claims": self._claims(checks),
            "repairs": repairs,
            "evidence": evidence,
            "checks": checks,
            "decisions": self._rows("decisions"),
            "consultations": self._rows("consultations"),
        }

    def _rows(self, table: str) -> list[Row]:
        return [*map(_decoded, self.archive.rows(table, self.id))]

    def _left(self, actions: list[Row]) -> Iterator[Setting]:
        """The controls that the ledger does not show back at their safe settings."""
        for name, action in {action["control"]: action for action in actions}.items():
            control, setting = self.rig.controls.get(name), revive(Setting, action)
            is_done = action["phase"] in (Phase.ACKNOWLEDGED, Phase.MADE_SAFE)
            if control and control.safe is not None and not (is_done and self.rig.is_safe(setting)):
                yield setting

    def _claims(self, checks: list[Row]) -> list[Row]:
        """The tree is stored only with a verdict, so these are the task's own, as last checked."""
        try:
            task = stored_task(self.row, self.rig)
        except InputError:
            return []
        latest = {check["claim"]: check for check in checks if not check["whole"]}
        unchecked = {"status": Status.NOT_RUN.value, "reason": "not checked", "evidence": []}
        return [
            {"id": number, "parent": 0, "name": unit.name, "check": unit.check.text}
            | {"assumes": [each.name for each in unit.assumes], "analogies": [*unit.analogies]}
            | {key: latest.get(unit.name, unchecked)[key] for key in unchecked}
            for number, unit in enumerate(filter(None, (*task.claims, task.whole)), 1)
        ]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            problem = f"the record of {self.id} cannot be read ({error!r})"
            raise StoreError(f"{self.archive.path} is damaged: {problem}.") from None


def _decoded(row: Row) -> Row:
    return {n: json.loads(c) if n in _JSON_COLUMNS else c for n, c in row.items() if n != "run"}


# A line's runs share a few rigs.
_rig = lru_cache(maxsize=8)(revive_rig)
