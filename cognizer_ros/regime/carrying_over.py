"""What a store of format 2 had learned, as the first version of its regime."""

import json
import sqlite3
from pathlib import Path

from cognizer_ros.core.revive import revive_rig
from cognizer_ros.core.standing import Standing
from cognizer_ros.regime.history import History
from cognizer_ros.regime.states import Kind, State, Topic, prices_topic, standing_of


def carry_over(database: sqlite3.Connection) -> None:
    """That format did not tell standings apart, so a record gets the weakest that fed it."""
    is_due = "SELECT EXISTS (SELECT 1 FROM experience) AND NOT EXISTS (SELECT 1 FROM versions)"
    if not database.execute(is_due).fetchone()[0]:
        return
    learned = {key: json.loads(text) for key, text in database.execute("SELECT * FROM experience")}
    states: dict[Topic, State] = {}
    weakest: dict[tuple[str, str], Standing] = {}
    for devices, file, goal, required in database.execute(
        "SELECT DISTINCT devices, task_name, goal, required_standing FROM runs"
    ):
        rig = revive_rig(devices)
        identity = [(each.rig, each.name, each.identity) for each in rig.devices.values()]
        if prices := learned.get(json.dumps([identity])):
            states[prices_topic(rig)] = {"seconds": prices}
        name, standing = f"{Path(file).name}: {goal}", standing_of(rig, Standing.parse(required))
        key = (json.dumps([identity, name]), name)
        weakest[key] = min(standing, weakest.get(key, standing))
    for (subject, name), standing in weakest.items():
        if subject in learned:
            runs, failures = learned[subject]
            tidy = {c: {k.strip(): tally for k, tally in ks.items()} for c, ks in failures.items()}
            state = {"attempts": round(runs), "runs": runs, "failures": tidy}
            states[Topic(Kind.CLAIMS, name, standing)] = state
    History(database).adopt("carried over from format 2", states)
