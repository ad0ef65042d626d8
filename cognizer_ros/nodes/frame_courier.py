"""Brings the frames of camera readings into the ledger, while the run goes on."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from queue import Empty, Queue

from cognizer_ros.core.entries import Entry
from cognizer_ros.core.evidence import Reading
from cognizer_ros.nodes.links import Links
from cognizer_ros.runtime.requests import Collected
from cognizer_ros.store.ledger import Ledger

_PATIENCE_S = 3.0


class FrameCourier:
    def __init__(self, run: str, links: Links, ledger: Ledger) -> None:
        self._run, self._links, self._ledger = run, links, ledger
        self._awaited: set[int] = set()
        self._arrived: Queue[tuple[int, bytes]] = Queue()

    def send_for(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if isinstance(entry, Reading) and entry.frame:
                self._awaited.add(entry.id)
                self._links.collect(
                    entry.channel.device, entry.frame, partial(self._receive, entry.id)
                )

    def file_arrived(self) -> None:
        while not self._arrived.empty():
            self._file(*self._arrived.get())

    def finish(self) -> None:
        with suppress(Empty):
            while self._awaited:
                self._file(*self._arrived.get(timeout=_PATIENCE_S))
        for reading in sorted(self._awaited):
            self._file(reading, b"")

    def _receive(self, reading: int, collected: Collected) -> None:
        self._arrived.put((reading, collected.raw))

    def _file(self, reading: int, raw: bytes) -> None:
        self._awaited.discard(reading)
        self._ledger.attach(self._run, reading, raw)
