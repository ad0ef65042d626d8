"""Drives a run on real time: replies from ROS go in, and calls and ledger entries come out."""

import time
from queue import Empty, Queue

from cognizer_ros.core.errors import CognizerError, StoreError
from cognizer_ros.core.report import Report, Watcher
from cognizer_ros.nodes.frame_courier import FrameCourier
from cognizer_ros.nodes.links import Links
from cognizer_ros.runtime.protocol import Call, Cancel, Command, Event, Finish, Interrupt, Log, Tick
from cognizer_ros.runtime.requests import LEASE_S, Lease
from cognizer_ros.runtime.run import Run
from cognizer_ros.store.ledger import Ledger

_POLL_S = 0.02
_PROGRESS_EVERY_S = 0.1
_CLAIMS_PER_PROGRESS = 200


def drive(run: Run, links: Links, ledger: Ledger, watcher: Watcher) -> Report:
    events: Queue[Event] = Queue()
    store_error: StoreError | None = None
    frames = FrameCourier(run.id, links, ledger)
    next_progress_at, is_moving = 0.0, False
    event: Event = Tick()
    while True:
        if watcher.cancelled() and not run.is_stopping:
            events.put(event)
            event = Cancel()
        commands = run.step(event, now := time.monotonic())
        entries = [(log.at_s, log.entry) for log in commands if isinstance(log, Log)]
        for command in filter(_is_urgent, commands):
            if isinstance(command, Interrupt):
                links.interrupt(command.call)
            elif isinstance(command, Call):
                links.send(command, events.put)
        if not store_error:
            try:
                if run.is_moving != is_moving:
                    ledger.put_off_checkpoints(put_off=(is_moving := run.is_moving))
                ledger.write(run.id, entries)
                frames.file_arrived()
            except StoreError as error:
                store_error = error
                events.put(Cancel(str(error)))
        for command in commands:
            if isinstance(command, Call) and not (store_error or _is_urgent(command)):
                links.send(command, events.put)
        if not store_error:
            frames.send_for(entry for _, entry in entries)
        if not (store_error or run.is_stopping):
            links.ask_again()
        if commands and isinstance(last := commands[-1], Finish):
            return _finish(run.id, last.result, ledger, frames, store_error)
        if watcher.on_progress and now >= next_progress_at:
            next_progress_at = now + _PROGRESS_EVERY_S
            watcher.on_progress(run.progress(_CLAIMS_PER_PROGRESS))
        try:
            event = events.get(timeout=max(0.0, min(run.wake_at - time.monotonic(), _POLL_S)))
        except Empty:
            event = Tick()


def _is_urgent(command: Command) -> bool:
    """Nothing is done that is not on record, but a stop or a renewal waits for no disk.

    A motion's short lease does wait, since a slow write would use it up.
    """
    if isinstance(command, Call) and isinstance(lease := command.request, Lease):
        return lease.duration_s >= LEASE_S
    return isinstance(command, Interrupt)


def _finish(
    run: str,
    result: Report | CognizerError,
    ledger: Ledger,
    frames: FrameCourier,
    store_error: StoreError | None,
) -> Report:
    try:
        frames.finish()
        ledger.finish(run, store_error or result)
    except StoreError as error:
        store_error = store_error or error
    if isinstance(result, CognizerError):
        raise result
    if store_error and result.safe:  # an unsafe bench is the more urgent news
        raise store_error
    return result
