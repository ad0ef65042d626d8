"""One round of a model's own tests.

Its script only chooses cases. The candidate is then called in another sandbox, and the outcomes are
compared out here, so nothing that the script prints or patches can pass for a result.
"""

import json
import math
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cognizer_ros.core.text import printable
from cognizer_ros.drivers.agent import caller
from cognizer_ros.drivers.base import Deadline, RefusedError
from cognizer_ros.drivers.sandbox.enclosure import PYTHON, Limits, execute, last_json
from cognizer_ros.drivers.sandbox.inputs import ChangedError, Inputs

_SHOWN, _LONGEST = 5, 2000


@dataclass
class Round:
    script: str
    printed: str = ""
    problem: str = ""
    cases: int = 0
    """How many were really run."""
    mismatches: list[str] = field(default_factory=list)


def run_tests(script: str, inputs: Inputs, limits: Limits, deadline: Deadline) -> Round:
    """Raises `ChangedError` if an input was touched."""
    found = Round(script)

    def python(texts: Mapping[str, str], *arguments: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder, inputs.copies() as files:
            own = {Path(name): Path(folder, name) for name in texts}
            for name, path in own.items():
                path.write_text(texts[str(name)], "utf-8", errors="replace")
            return execute([*PYTHON, *arguments], files | own, limits, deadline)

    try:
        printed = python({".tests.py": script}, ".tests.py")
        found.printed = printed[-_LONGEST:].decode(errors="replace")
        cases = _cases(last_json(printed))
        texts = {
            ".caller.py": Path(caller.__file__).read_text("utf-8"),
            ".cases": json.dumps(cases),
        }
        outcomes = last_json(python(texts, ".caller.py", str(inputs.first), ".cases"))
        if not isinstance(outcomes, list) or [*map(type, outcomes)] != [dict] * len(cases):
            raise RefusedError("the candidate ended before every case had run")
    except ChangedError:
        raise
    except RefusedError as error:
        deadline.check()
        found.problem = str(error)
        return found
    for case, outcome in zip(cases, outcomes, strict=True):
        if "undefined" in outcome:
            found.problem = f"{inputs.first} does not define {case['function'][:80]!r}"
            continue
        found.cases += 1
        if not _agrees(case, outcome) and len(found.mismatches) < _SHOWN:
            found.mismatches.append(_mismatch(case, outcome))
    return found


def _cases(printed: object) -> list[dict[str, Any]]:
    def is_case(case: Any) -> bool:
        return (
            isinstance(case, dict)
            and isinstance(case.get("function"), str)
            and isinstance(case.get("arguments"), list)
            and ("returns" in case) != isinstance(case.get("raises"), str)
        )

    if not isinstance(printed, list) or not printed or not all(map(is_case, printed)):
        raise RefusedError("its last line is not a JSON list of cases")
    return printed


def _agrees(case: dict[str, Any], outcome: dict[str, Any]) -> bool:
    if "returns" not in case:
        return case["raises"] in outcome.get("raises", ())
    if "returns" not in outcome:
        return False
    expected, found = case["returns"], outcome["returns"]
    if isinstance(expected, float) and isinstance(found, float):
        return math.isclose(expected, found)
    return bool(expected == found)


def _mismatch(case: dict[str, Any], outcome: dict[str, Any]) -> str:
    call = f"{case['function']}({json.dumps(case['arguments'])[1:-1]})"
    found = f"returns {json.dumps(outcome.get('returns'))}"
    if raised := outcome.get("raises"):
        found = f"raises {raised[0]}"
    expected = json.dumps(case["returns"]) if "returns" in case else case["raises"]
    return printable(f"{call} {found}, and {expected} was expected"[:200])
