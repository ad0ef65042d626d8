"""The Julabo profile against lewis, which simulates that bath as a program of its own."""

import socket
import sys
from contextlib import closing, suppress

import pytest
from conftest import eventually
from far_ends import Cable, pty_at

TASK = """
given: {bath_set_temperature: SET, bath_circulation: on}
patterns: []
claims:
  gets there: {eventually: WITHIN, check: bath_temperature within 0.5 degC of SET}
"""


@pytest.fixture
def bath(lab):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = spare.getsockname()
    options = f"julabo-version-1: {{bind_address: 127.0.0.1, port: {address[1]}}}"
    lewis = [sys.executable, "-m", "lewis", "julabo", "-p", options, "-o", "none"]
    lab.spawn([*lewis, "--speed", "100", "--cycle-delay", "0.01"])

    def connection():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(address)

    with (
        eventually(connection) as link,
        pty_at(lab.folder / "bath") as far,
        closing(Cable(far, link.fileno())) as cable,
    ):
        device = f"{{profile: julabo-fp50, port: {lab.folder / 'bath'}, timeout: 5 s}}"
        yield lab.write("rig.yaml", f"standing: simulated\ndevices: {{bath: {device}}}"), cable


@pytest.mark.parametrize(
    ("temperature", "within", "status", "said"),
    [
        ("30 degC", "30 s", 0, "passed"),
        ("99 degC", "300 ms", 1, "bath.bath_temperature"),
        ("150 degC", "1 s", 3, "is at 20 degC, not 150 degC"),  # past its own limit
    ],
)
def test_the_bath_is_heated_judged_and_switched_off(lab, bath, temperature, within, status, said):
    rig, cable = bath
    task = lab.write("task.yaml", TASK.replace("SET", temperature).replace("WITHIN", within))
    found, result = lab.finish(lab.run_rig(rig, task, "--accept", "simulated"))
    assert (found, result["safe"], said in result["reason"]) == (status, True, True), result[
        "reason"
    ]
    commands = [line for line in b"".join(cable.sent).split(b"\r") if line.startswith(b"OUT")]
    assert commands[-1] == b"OUT_SP_00 20.0"
    assert [line for line in commands if b"MODE" in line][-1] == b"OUT_MODE_05 0"
