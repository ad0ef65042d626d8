"""`cognizer run`."""

import json
import sys
from contextlib import closing
from pathlib import Path

from cognizer_ros.api import Session
from cognizer_ros.cli.looping import run_each_unit
from cognizer_ros.cli.native_exit import exiting_after
from cognizer_ros.cli.output import print_result
from cognizer_ros.cli.showing import for_people, live_tree
from cognizer_ros.cli.streams import allowing_for_lost_output
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.core.report import Report, Verdict, Watcher
from cognizer_ros.drivers.person.question import Attendant
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.nodes.collector import keep_what_is_loaded
from cognizer_ros.nodes.signals import stop_requests
from cognizer_ros.reports.keyboard import Keyboard

_LEAVING_S = 15
"""For leaving ROS once the result is out. Device processes that outlast it end by themselves."""
_STATUS = {
    Verdict.VERIFIED: ExitStatus.OK,
    Verdict.REFUTED: ExitStatus.REFUTED,
    Verdict.INCONCLUSIVE: ExitStatus.INCONCLUSIVE,
}


def run_and_show(
    request: SolveRequest,
    rig: Path | None,
    namespace: str,
    *,
    as_json: bool,
    bag: Path | None = None,
    sim_time: bool = False,
    why: bool = False,
    loop: bool = False,
    ask: Attendant | None = None,
    model: str | None = None,
    model_url: str | None = None,
) -> int:
    keyboard = Keyboard()
    with stop_requests() as stop_requested:
        session = Session(
            rig,
            bag=bag,
            namespace=namespace,
            sim_time=sim_time,
            ask=ask or keyboard.answer,
            model=model,
            model_url=model_url,
        )

        keep_what_is_loaded()

        def run(request: SolveRequest) -> ExitStatus:
            with live_tree(keyboard, shown=sys.stderr.isatty() and not as_json) as on_progress:
                report = session.submit(request, Watcher(on_progress, stop_requested))
            print_result(json.dumps(report.as_json) if as_json else for_people(report, why=why))
            return exit_status(report)

        with closing(session):
            if loop:
                session.prepare(request)
                status = run_each_unit(request, run, keyboard, stop_requested, as_json=as_json)
            else:
                status = run(request)
            with exiting_after(_LEAVING_S, allowing_for_lost_output(status)):
                session.close()
            return status


def exit_status(report: Report) -> ExitStatus:
    return _STATUS[report.verdict] if report.safe else ExitStatus.UNSAFE
