"""Stores for tests to read and to damage."""

import lzma
import shutil
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from cognizer_ros.auditing.audit import audit
from cognizer_ros.core.evidence import Reading
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.regime import retraction
from cognizer_ros.regime.attempt import Attempt
from cognizer_ros.runtime.protocol import Log
from cognizer_ros.store.archive import Archive
from cognizer_ros.store.ledger import Ledger
from cognizer_ros.store.location import FILE_NAME

_LEDGERS = Path(__file__).parent / "ledgers"


def restore(version, store):
    """Makes `store` of a ledger that was written in that format, or of its dump."""
    store.mkdir()
    if (file := _LEDGERS / f"format_{version}.sqlite").exists():
        shutil.copy(file, store / FILE_NAME)  # a dump may round a float, which a digest would tell
        return store
    with closing(sqlite3.connect(store / FILE_NAME)) as ledger:
        ledger.executescript((_LEDGERS / f"format_{version}.sql").read_text())
        ledger.execute("PRAGMA journal_mode = WAL")
    return store


def unpack(name, store):
    """Makes `store` of a compressed ledger."""
    store.mkdir()
    (store / FILE_NAME).write_bytes(lzma.decompress((_LEDGERS / f"{name}.sqlite.xz").read_bytes()))
    return store


def sql(store, statement, *values):
    with closing(sqlite3.connect(store / FILE_NAME)) as ledger, ledger:
        return ledger.execute(statement, values).fetchall()


class _KilledError(Exception):
    pass


def on_record(world, ledger, text, *, steps=None, drafting=(), **options):
    """Writes step by step as the solver node does, and stops dead after `steps` of them."""
    request = SolveRequest(text, **options)
    task = replace(request.bind(world.rig), drafting=drafting)
    attempt = Attempt(ledger, request, task, world.rig)
    run, step, taken = attempt.run, attempt.run.step, count()

    def written(event, now):
        if next(taken) == steps:
            raise _KilledError
        commands = step(event, now)
        logs = [(log.at_s, log.entry) for log in commands if isinstance(log, Log)]
        ledger.write(run.id, logs)
        for _, entry in logs:
            if isinstance(entry, Reading) and entry.id % 5 == 0 and not entry.raw:
                ledger.attach(run.id, entry.id, b"a frame" * (entry.id % 2))
        return commands

    run.step = written
    with suppress(_KilledError):
        ledger.finish(run.id, report := world.bench.drive(run))
        attempt.learn(report)
    ledger.leave(run.id)
    with ledger.changing() as database:  # or virtual time would have put them in the future
        database.execute("UPDATE facts SET read_at = read_at - 60")
    return run.id


def retract(store, run, reason):
    with closing(Ledger(store)) as ledger, ledger.changing() as database:
        retraction.retract(database, retraction.resting_on(database, [run]), reason)


def audited(store, run, digest=None):
    with Archive(store) as archive:
        return audit(archive, archive.resolve(run), digest)


def read_only(store):
    """The start of a command that sees `store` on a read-only file system, even as root."""
    return ["bwrap", "--dev-bind", "/", "/", "--ro-bind", str(store), str(store)]
