"""The task of a stored run, read again from its text."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cognizer_ros.core.rig import Rig
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Task
from cognizer_ros.files.document import Document
from cognizer_ros.files.task_file import read_task


def stored_task(run: Mapping[str, Any], rig: Rig, *, any_order: bool = False) -> Task:
    """`run` is its row in the ledger."""
    document = Document(run["task_name"], run["task"])
    defaults, params = document.data.get("params") or {}, json.loads(run["params"] or "{}")
    chosen = [f"{name}={text}" for name, text in params.items() if text != defaults.get(name)]
    standing = Standing.parse(run["required_standing"])
    task = read_task(document, rig, chosen, any_order=any_order)
    return replace(task, standing=standing, budget_s=run["budget_s"])
