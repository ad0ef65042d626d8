"""Check scripts under the real bubblewrap."""

import os
import socket
import time
from pathlib import Path

import pytest
from conftest import COGNIZER, eventually

from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import SteadyClock
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.requests import Observe
from cognizer_ros.runtime.station import Station

RIG = """devices:
  checker:
    driver: sandbox
    script: check.py
    files: data/listed.txt
    observe: {x: {}, y: {}, said: {text: true}}
    act: {word: {text: true, safe: none}}
    %s
"""
PREAMBLE = "import json, os, sys\ndef say(**values): print(json.dumps(values))\n"


def write(folder, script, keys=""):
    (folder / "data").mkdir(exist_ok=True)
    (folder / "data/listed.txt").write_text("7")
    (folder / "check.py").write_text(PREAMBLE + script)
    (folder / "rig.yaml").write_text(RIG % keys)
    return folder / "rig.yaml"


def checker(folder, script, keys=""):
    read = read_rig(Document.load(write(folder, script, keys)))
    device = Device("checker", read.drivers["checker"], Station(read.rig, SteadyClock()))
    assert device.open() is None
    device.active = True
    return lambda quantity, **more: device.observe(Observe(quantity, **more))


def test_one_execution_answers_for_each_quantity_at_standing_executed(tmp_path):
    script = "import random\nr = random.random()\nprint('chatter')\nsay(x=r, y=r)"
    read = checker(tmp_path, script, "standing: measured")
    x, y, again = read("x"), read("y"), read("x")
    assert x.value == y.value != again.value and x.standing is Standing.EXECUTED


def test_a_script_sees_only_the_listed_files_and_none_of_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE_TOKEN", "1")
    (tmp_path / "private.txt").write_text("")
    hidden = [str(tmp_path / "private.txt"), "private.txt", __file__, "/etc/passwd", "/proc/1"]
    script = f"""
seen = [path for path in {hidden} if os.path.exists(path)] + [*{{'PRIVATE_TOKEN'}} & {{*os.environ}}]
say(x=int(open('data/listed.txt').read()), y=len(seen))"""
    read = checker(tmp_path, script)
    assert (read("x").value, read("y").value) == (7, 0)


def test_a_script_reaches_no_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
        script = f"import socket\nsay(x=socket.socket().connect_ex({server.getsockname()}))"
        assert checker(tmp_path, script)("x").value > 0


@pytest.mark.parametrize(
    ("script", "keys", "words"),
    [
        ("say(x=1)\n1 / 0", "", "status 1: ZeroDivisionError"),
        ("say(x=1)\nsys.stdout.flush()\nos.abort()", "", "ended with status"),
        ("while True: pass", "timeout: 0.5 s", "did not end within 0.5 s"),
        ("big = bytearray(300_000_000)\nsay(x=1)", "memory: 200 MB", "MemoryError"),
        ("while True: print('x' * 999)", "output: 10 kB", "10,000 bytes of output"),
        ("open('/usr/new', 'w')\nsay(x=1)", "", "Read-only"),
        ("print('passed')", "", "not a JSON object"),
        ("say(y=1)", "", "printed no 'x'"),
        ("say(x=float('nan'))", "", "NaN"),
        ("say(x=2**53 + 1)", "", "would be rounded"),
        ("say(x='1')", "", "not a number"),
        ("open('data/listed.txt', 'w').write('8')\nsay(x=1)", "", "void, since listed.txt changed"),
        ("open(__file__, 'a').write('#')\nsay(x=1)", "", "void, since check.py changed"),
    ],
)
def test_what_goes_wrong_gives_no_value_and_harms_no_input(tmp_path, script, keys, words):
    seen = checker(tmp_path, script, keys)("x")
    assert seen.value is None and words in seen.reason
    assert (tmp_path / "data/listed.txt").read_text() == "7"
    assert (tmp_path / "check.py").read_text() == PREAMBLE + script


def test_an_input_that_is_edited_during_the_run_voids_the_next_check(tmp_path):
    read = checker(tmp_path, "say(x=1)")
    assert read("x").value == 1
    (tmp_path / "data/listed.txt").write_text("8")
    assert "void" in read("x").reason


def test_nothing_that_a_script_started_outlives_its_check(tmp_path):
    mark = f"{os.getpid()}.{time.time_ns() % 10**9}"
    script = f"import subprocess\nsubprocess.Popen(['sleep', '{mark}'], start_new_session=True)\nsay(x=1)"
    assert checker(tmp_path, script)("x").value == 1

    def is_left():
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                if mark.encode() in path.read_bytes():
                    return True
            except OSError:
                continue
        return False

    eventually(lambda: not is_left())


def test_a_crash_is_not_run_and_text_arrives_as_text(lab):
    script = (
        "given = json.loads(sys.argv[1])\nassert given['word'] != 'crash'\nsay(said=given['word'])"
    )
    text = "$(touch x); --bind / / `id`"
    task = f"""standing: executed
claims:
  echoes: {{given: {{word: '{text}'}}, check: 'said == "{text}"'}}
  crashes: {{given: {{word: crash}}, check: said == "no"}}"""
    status, result = lab.finish(lab.run_rig(write(lab.folder, script), lab.write("t.yaml", task)))
    assert (status, [claim["status"] for claim in result["claims"]]) == (3, ["passed", "not_run"])


def test_without_a_sandbox_nothing_is_run(lab):
    rig = write(lab.folder, f"open({str(lab.folder / 'ran')!r}, 'w')\nsay(x=1)")
    command = [COGNIZER, "run", lab.write("t.yaml", "check: x == 1"), "--rig", rig, "--json"]
    env = os.environ | {"PATH": str(Path(COGNIZER).parent), "XDG_DATA_HOME": str(lab.folder)}
    status, result = lab.finish(lab.spawn(command, env=env))
    assert status == 2 and "Install bubblewrap" in result["error"]
    assert not (lab.folder / "ran").exists()
