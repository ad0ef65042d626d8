"""What a model might answer, and `cognizer ask` to put it to."""

import json
import subprocess

from conftest import COGNIZER

QUESTION = "Does the rail hold 5 V within 2 % at 1 amp, from 9 volts?"
GIVEN = {
    "supply_limit": "1.5 A",
    "supply_voltage": "9 V",
    "supply_output": "on",
    "load_current": "1 A",
}


def assignments(settings):
    return [{"control": control, "value": value} for control, value in dict(settings).items()]


def translation(check="vout within 2 % of 5 V", given=GIVEN, **supposed):
    return {
        "claims": [{"check": check, "given": assignments(given), "do": []}],
        "supposed": [
            {"quantity": quantity, "value": value} for quantity, value in supposed.items()
        ],
    }


def unit(check, name="", given=(), do=(), remedy=(), assumes=(), **keys):
    return {
        "name": name or check,
        "check": check,
        "remedy": assignments(remedy),
        "meaning": "",
        "given": assignments(given),
        "do": assignments(do),
        "do_seconds": 0,
        "assumes": [
            {"name": text, "check": text, "remedy": assignments(fix)} for text, fix in assumes
        ],
        "analogies": [],
        "confidence": 1,
    } | keys


def ask(lab, model, typed, *options):
    command = [COGNIZER, "ask", QUESTION, "--rig", lab.bench.rig, "--store", lab.store, "--json"]
    process = lab.spawn(
        [*command, "--accept", "simulated", *model.options, *options], stdin=subprocess.PIPE
    )
    out, lab.stderr = process.communicate(typed)
    assert "Traceback" not in lab.stderr
    return process.returncode, json.loads(out)
