"""Assertions about a verdict, for users' own test suites."""

import shlex
from collections.abc import Callable
from typing import Any

from cognizer_ros import CognizerError, Session, solve
from cognizer_ros.cli.showing import for_people
from cognizer_ros.core.report import Report, Status, Verdict
from cognizer_ros.core.revive import revive
from cognizer_ros.files.requesting import FilePath

__tracebackhide__ = True  # pytest then points at the user's line
Result = dict[str, Any]
Where = FilePath | Session | None


class Verdicts:
    """`rig` may be an open `Session`. The options are those of `solve`, whose result is returned.

    A run that is inconclusive, or whose safe state was not confirmed, fails either assertion.
    """

    def __init__(self, on_run: Callable[[str], None] = lambda run: None) -> None:
        self._on_run = on_run

    def assert_verified(self, task: FilePath, rig: Where = None, **options: Any) -> Result:
        result = self._solve(task, rig, options)
        _require(result["verdict"] == Verdict.VERIFIED, "verified", result, options)
        return result

    def assert_refuted(
        self,
        task: FilePath,
        rig: Where = None,
        *,
        claim: str | None = None,
        cause: str | None = None,
        **options: Any,
    ) -> Result:
        """`claim` must be among those that failed, and `cause` among the causes."""
        result = self._solve(task, rig, options)
        _require(result["verdict"] == Verdict.REFUTED, "refuted", result, options)
        failed = [each["name"] for each in result["claims"] if each["status"] == Status.FAILED]
        _require(claim in (None, *failed), f"refuted at '{claim}'", result, options)
        causes = [each["claim"] for each in result["causes"]]
        _require(cause in (None, *causes), f"the cause '{cause}'", result, options)
        return result

    def _solve(self, task: FilePath, rig: Where, options: dict[str, Any]) -> Result:
        try:
            run = (
                rig.solve(task, **options)
                if isinstance(rig, Session)
                else solve(task, rig, **options)
            )
        except CognizerError as error:
            raise CognizerError(f"no verdict: {error}") from None  # without our frames
        self._on_run(run["run"])
        _require(run["safe"], "the safe state to be confirmed", run, options)
        return run


def _require(holds: bool, expected: str, result: Result, options: dict[str, Any]) -> None:
    if not holds:
        store = ["--store", str(options["store"])] if options.get("store") else []
        more = shlex.join(["cognizer", "report", result["run"], *store, "-o", "report.html"])
        raise AssertionError(
            f"expected {expected}, but the run was {result['verdict']}\n\n"
            f"{for_people(revive(Report, result), why=False)}\n\nFor all of it: {more}"
        )
