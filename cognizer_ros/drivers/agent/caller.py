"""Runs in the sandbox, with no code of the model's beside it: calls the candidate on each case."""

import json
import runpy
import sys
from pathlib import Path
from typing import Any

_MODULE = "candidate"


def outcome(defined: dict[str, Any], case: dict[str, Any]) -> dict[str, Any]:
    function = defined.get(case["function"])
    if not callable(function) or getattr(function, "__module__", None) != _MODULE:
        return {"undefined": True}
    try:
        return {"returns": function(*case["arguments"])}
    except Exception as error:
        return {"raises": [kind.__name__ for kind in type(error).__mro__]}


if __name__ == "__main__":
    _, path, cases = sys.argv
    sys.path[0] = str(Path(path).parent.absolute())
    names = runpy.run_path(path, run_name=_MODULE)
    outcomes = [outcome(names, case) for case in json.loads(Path(cases).read_text())]
    print("\n" + json.dumps(outcomes, default=repr))
