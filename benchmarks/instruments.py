"""A workload's instruments, on ptys in a process of their own. Only they know the board."""

import multiprocessing
import time
from contextlib import contextmanager

from workloads import COMMAND_S

from cognizer_ros.sim.pty_instrument import PtyInstrument


@contextmanager
def instruments(workload, folder):
    """Yields a function that fits a board, once the instruments have finished what they were at."""
    ours, theirs = (context := multiprocessing.get_context("spawn")).Pipe()
    process = context.Process(
        target=_serve, args=(workload.channels, workload.devices, folder, theirs)
    )
    process.start()

    def fit(board):
        time.sleep(0.3)
        ours.send(board.values)
        ours.recv()

    try:
        ours.recv()
        yield fit
    finally:
        process.kill()
        process.join()


def _serve(channels, devices, folder, link):
    by_query = {(channel.device, f"{channel.quantity}?"): channel for channel in channels}
    settings, values = {"amps": "0"}, {}
    command_s = min(COMMAND_S, *(channel.seconds for channel in channels))

    def instrument(name):
        def respond(line):
            if channel := by_query.get((name, line)):
                if channel.seconds:
                    time.sleep(channel.seconds)
                if channel.relay_s and settings.get("relay") != channel.quantity:
                    return b"0.0\n"
                return b"%.7f\n" % channel.shows(values[channel.quantity, int(settings["amps"])])
            time.sleep(command_s)
            if line == "*IDN?":
                return b"ACME,SIMULATED\n"
            control, _, settings[control] = line.partition(" ")
            return None

        return PtyInstrument(folder / name, respond)

    for name in devices:
        instrument(name)
    link.send(None)
    while True:
        values.update(link.recv())
        link.send(None)
