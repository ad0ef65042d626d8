"""The JSON Schemas, on files as an editor parses them."""

import json
import re
import subprocess
from functools import cache

import pytest
import yaml
from conftest import COGNIZER
from fuzz_targets import ROOT, TARGETS
from jsonschema import Draft7Validator
from virtual_world import BENCH, REGULATOR

from cognizer_ros.files.json_schema import file_schema


class EditorsLoader(yaml.CSafeLoader):
    """YAML 1.2, in which `on` is a word; and, as in JSON, every key is text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        start: [(tag, form) for tag, form in forms if not tag.endswith(":bool") or start in "tTfF"]
        for start, forms in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


def parsed(text):
    return json.loads(json.dumps(yaml.load(text, EditorsLoader)))


@cache
def validator(kind):
    return Draft7Validator(file_schema(kind))


def problems(kind, data):
    return [f"{error.json_path}: {error.message}" for error in validator(kind).iter_errors(data)]


def whole(data):
    """The kind of file that an example is a part of, and such a file."""
    if isinstance(data.get("patterns"), dict):
        return "patterns", data
    if {"devices", "interlocks", "unmeasured"} & {*data}:
        return "rig", {"devices": {}} | data
    if all(isinstance(keys, dict) and {"driver", "profile"} & {*keys} for keys in data.values()):
        return "rig", {"devices": data}
    if {"act", "observe"} & {*data}:
        is_serial = re.search("'(query|command)'", str(data))
        device = {"driver": "serial", "port": "a"} if is_serial else {"driver": "ros"}
        return "rig", {"devices": {"it": device | data}}
    if {"sweep", "remedy"} & {*data}:
        return "task", {"claims": {"it": {"check": "x"} | data}}
    return "task", data


def test_every_shipped_file_and_every_example_in_the_docs_is_valid():
    texts = [path.read_text() for path in ROOT.glob("config/**/*.yaml")]
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        texts += re.findall(r"(?ms)^```yaml\n(.*?)^```", page.read_text())
    texts += (seed.decode() for name in ("rigs", "tasks") for seed in TARGETS[name][1])
    texts += (seed.decode() for seed in TARGETS["profiles"][1] if TARGETS["profiles"][0](seed))
    assert len(texts) > 40
    for text in texts:
        if not re.search("regime_format|driver: hwmon", text):  # no such file; a plug-in's
            assert not problems(*whole(parsed(text))), text


PATTERNS = (ROOT / "config/patterns/method.patterns.yaml").read_text()
PROFILED = "devices: {psu: {profile: riden-rd6006, port: a, observe: {v: {from: voltage}, mode: }}}"
ROVER = (ROOT / "config/rover.rig.yaml").read_text()


@pytest.mark.parametrize(
    ("kind", "text", "old", "new"),
    [
        ("rig", BENCH, "driver: serial", "driver: seriel"),
        ("rig", BENCH, "    driver: serial\n", ""),
        ("rig", BENCH, "baud:", "bauds:"),
        ("rig", BENCH, "baud: 115200", "baud: fast"),
        ("rig", BENCH, "baud: 115200", "address: 3"),
        ("rig", BENCH, "timeout: 2 s", "timeout: 2"),
        ("rig", BENCH, "settle: 100 ms", "settle: 100 mV"),
        ("rig", BENCH, ", safe: 0.1 A", ""),
        ("rig", BENCH, "[0 A, 2 A]", "[0 A, 1,5 A]"),
        ("rig", BENCH, "  meter:", "  my-meter:"),
        ("rig", BENCH, "accuracy: 60 mV", "accuracy: "),
        ("rig", BENCH, 'query: "MODE?"', "topic: mode"),
        ("rig", PROFILED, "rd6006", "rd6060"),
        ("rig", PROFILED, "port: a", "baud: 9600"),
        ("rig", PROFILED, "from:", "query:"),
        ("rig", PROFILED.replace("riden-rd6006", "my.yaml"), "port:", "prot:"),
        ("rig", ROVER, "safe: 0 m/s", "price: 1 s"),
        ("rig", ROVER, "rate: 20 Hz", "rate: 20"),
        ("task", REGULATOR, "valid_if:", "validif:"),
        ("task", REGULATOR, "budget: 20 s", "budget: 20"),
        ("task", REGULATOR, "gate: true", "gate: maybe"),
        ("task", REGULATOR, "gate: true", "standing: mesured"),
        ("task", REGULATOR, "    check: iin <= 20 mA\n", ""),
        ("task", REGULATOR, "[0 A, 0.5 A, 1 A]", "1 A"),
        ("task", REGULATOR, "remedy:", "remedies:"),
        ("patterns", PATTERNS, "when:", "wenn:"),
        ("patterns", PATTERNS, "when: {", "when: {shape: bnad, "),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_typical_mistake_is_marked(kind, text, old, new):
    assert not problems(kind, parsed(text))
    assert problems(kind, parsed(text.replace(old, new, 1)))


@pytest.mark.parametrize("kind", ["rig", "task", "patterns"])
def test_each_key_has_its_hover_text(kind):
    Draft7Validator.check_schema(schema := file_schema(kind))
    for name, section in {"top": schema, **schema["definitions"]}.items():
        for key, value in section.get("properties", {}).items():
            assert value.get("description"), f"{key} of {name} needs a docstring below its field"


def test_an_installed_driver_has_its_own_keys(tmp_path, monkeypatch):
    (info := tmp_path / "fan-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: fan\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cognizer_ros.drivers]\nfan = fan_driver:Fan\n")
    (tmp_path / "fan_driver.py").write_text(
        "from cognizer_ros.files.device_schema import DeviceSection\n"
        "class Fan(DeviceSection):\n    blades: int\n    'How many.'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    schema = file_schema("rig")
    assert schema["definitions"]["Fan"]["properties"]["blades"]["description"] == "How many."
    for blades, is_valid in ((3, True), ("many", False)):
        rig = {"devices": {"it": {"driver": "fan", "blades": blades}}}
        assert Draft7Validator(schema).is_valid(rig) is is_valid


def test_the_command_prints_it():
    printed = subprocess.run([COGNIZER, "schema", "task"], capture_output=True, check=True).stdout
    assert json.loads(printed) == file_schema("task")
