"""Prints what a query costs beyond bare pyserial, and the time between boards in `--loop`."""

import multiprocessing
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import serial
from commands import COGNIZER, isolate, nodes, running
from pymodbus.framer import FramerRTU

from cognizer_ros.drivers.base import Deadline, SteadyClock
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.sim.pty_instrument import PtyInstrument

FOREVER = Deadline(SteadyClock())
READING, FIELDS = b"+4.99590598E+00\r\n", b"+5.0E+00,+1.0E-03,+9.91E+37,+7.28E+01,+2.2540E+04\r\n"
REGISTER = b"\x01\x03\x02\x01\x11"
REGISTER += FramerRTU.compute_CRC(REGISTER).to_bytes(2, "big")
QUERIES = {
    "a number": ("text", "driver: serial, observe: {q: {query: 'V?', unit: V}}", b"V?\n", READING),
    "one of five fields, with status bits": (
        "text",
        "driver: serial, observe: {q: {query: 'F?', bits_set: {12: unmeasured}, "
        "reply: '{skip},{value},{skip},{skip},{status}'}}",
        b"F?\n",
        FIELDS,
    ),
    "a Modbus register": (
        "rtu",
        "driver: modbus, observe: {q: {register: 11}}",
        b"12345678",
        REGISTER,
    ),
}
DEVICES = 5


def serve(folder, ready):
    replies = {"V?": READING, "F?": FIELDS, "*IDN?": b"ACME\n"}
    for name in ("text", *(f"d{number}" for number in range(DEVICES))):
        PtyInstrument(folder / name, replies.get)
    PtyInstrument(folder / "rtu", lambda request: REGISTER, end=b"")
    ready.set()
    time.sleep(3600)


def median_ms(work, count=3000):
    def once():
        started = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - started)

    return statistics.median(once() for _ in range(count))


def query(label, folder):
    name, keys, request, reply = QUERIES[label]
    with serial.Serial(str(folder / name), timeout=1) as port:
        bare = median_ms(lambda: (port.write(request), port.read(len(reply))))
    rig = Document("rig", f"devices: {{it: {{port: {folder / name}, {keys}}}}}")
    with closing(read_rig(rig).drivers["it"]) as driver:
        ours = median_ms(lambda: driver.read("q", FOREVER))
    print(f"| {label} | {bare:.3f} ms | {ours:.3f} ms |")


def cycle(label, task, *options):
    """From one serial number to the next prompt, with all that the board's run takes."""
    command = [COGNIZER, "run", task, "--loop", *options]
    pipes = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)
    with running(subprocess.Popen(command, stdout=subprocess.DEVNULL, bufsize=0, **pipes)) as loop:

        def prompted():
            said = b""
            while b"Serial number" not in said:
                more = loop.stderr.read(4096)
                assert more, said
                said += more

        def board():
            loop.stdin.write(b"SN\n")
            prompted()

        prompted()
        first, last = (median_ms(board, 100) for _ in range(2))
        loop.stdin.close()
        assert loop.wait() == 0
    print(f"| {label} | {first:.0f} ms | {last:.0f} ms |")


def main(folder):
    isolate(folder)
    multiprocessing.Process(
        target=serve, args=(folder, ready := multiprocessing.Event()), daemon=True
    ).start()
    ready.wait()
    for label in QUERIES:
        query(label, folder)
    identified = "driver: serial, identify: {query: '*IDN?', expect: ACME}"
    devices = (
        f"d{n}: {{{identified}, port: {folder}/d{n}, observe: {{q{n}: {{query: 'V?'}}}}}}"
        for n in range(DEVICES)
    )
    (rig := folder / "rig.yaml").write_text(f"devices: {{{', '.join(devices)}}}")
    (task := folder / "task.yaml").write_text("check: q0 > 4")
    cycle("`--loop --rig`", task, "--rig", rig)
    with nodes(rig):
        cycle("`--loop` on running nodes", task)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
