"""`cognizer audit` and `cognizer explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cognizer_ros.cli import options
from cognizer_ros.cli.exiting import exit_with
from cognizer_ros.cli.output import print_result
from cognizer_ros.core.exit_status import ExitStatus

if TYPE_CHECKING:
    from cognizer_ros.auditing.audit import Audit


@click.command("audit")
@options.run
@click.option("--digest", metavar="HEX", help="One that an earlier audit printed, to compare with.")
@options.store
@options.as_json
def audit_command(run: str, digest: str | None, store: Path | None, as_json: bool) -> None:
    """Recompute a stored run's verdicts, and see it unaltered.

    RUN is an id, the start of one, or `last`. Exit status: 0 it holds, 1 it does not, 3 only part
    of it could be audited.

    \b
    Examples:
      cognizer audit last
      cognizer audit 20270102-1007 --store ./records --json
    """

    def work() -> int:
        from cognizer_ros.auditing.audit import audit
        from cognizer_ros.store.archive import Archive

        with Archive(store) as archive:
            audited = audit(archive, archive.resolve(run), digest and digest.strip().lower())
        print_result(json.dumps(audited.as_json) if as_json else _for_people(audited))
        if audited.problems:
            return ExitStatus.REFUTED
        return ExitStatus.OK if audited.holds else ExitStatus.INCONCLUSIVE

    exit_with(work, as_json=as_json)


@click.command("explain")
@options.run
@click.argument("claim")
@options.store
@options.as_json
def explain_command(run: str, claim: str, store: Path | None, as_json: bool) -> None:
    """Show why one claim of a stored run stands as it does.

    RUN is an id, the start of one, or `last`. CLAIM is a name, or a path such as
    'rail holds/enough headroom'. The run is audited first: exit status 1 if it does not hold.

    \b
    Example:
      cognizer explain last "rail holds"
    """

    def work() -> int:
        from cognizer_ros.auditing.audit import audit
        from cognizer_ros.auditing.explanation import explain
        from cognizer_ros.reports.stored import explanation_lines
        from cognizer_ros.store.archive import Archive

        with Archive(store) as archive:
            audited = audit(archive, archive.resolve(run))
            told = {} if audited.is_unsound else explain(archive, audited, claim)
        if as_json:
            print_result(json.dumps(told | {"audit": audited.as_json}))
        else:
            parts = ("\n".join(explanation_lines(told)) if told else "", _for_people(audited))
            print_result("\n\n".join(filter(None, parts)))
        return ExitStatus.REFUTED if audited.problems else ExitStatus.OK

    exit_with(work, as_json=as_json)


def _for_people(audited: "Audit") -> str:
    from cognizer_ros.reports.stored import audit_lines

    return "\n".join(audit_lines(audited.as_json))
