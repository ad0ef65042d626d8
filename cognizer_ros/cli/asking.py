"""`cognizer ask`."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path

from cognizer_ros.cli.output import print_result
from cognizer_ros.cli.running import exit_status
from cognizer_ros.cli.saving import require_new, save_new
from cognizer_ros.cli.showing import for_people, live_tree
from cognizer_ros.core.errors import InputError, about
from cognizer_ros.core.permission import within_reach
from cognizer_ros.core.report import Report, Watcher
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Value
from cognizer_ros.core.task import DEFAULT_BUDGET_S
from cognizer_ros.drivers.base import Deadline, RefusedError, SteadyClock
from cognizer_ros.drivers.person.driver import PersonDriver
from cognizer_ros.drivers.stored.driver import StoreDriver
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import RigFile
from cognizer_ros.files.schema import label
from cognizer_ros.models.choice import Model
from cognizer_ros.models.suppositions import judged
from cognizer_ros.models.translation import Translation, Translator
from cognizer_ros.nodes.local import LocalNodes
from cognizer_ros.nodes.signals import stop_requests
from cognizer_ros.reports.keyboard import Keyboard

_LONGEST_QUESTION = 2000
_SHARE = 0.75
"""Of the budget, the most that translating may take."""
_UNCONFIRMED = "the translation was not confirmed, so nothing was set or judged"


def ask_and_show(
    question: str,
    options: SolveRequest,
    rig: Path,
    namespace: str,
    model: Model | None,
    *,
    permits: Sequence[str],
    save: Path | None,
    as_json: bool,
    sim_time: bool,
) -> int:
    """`options` is a request that has no task yet."""
    with about("the question"):
        if len(question := label(question)) > _LONGEST_QUESTION:
            raise InputError(f"is longer than the limit of {_LONGEST_QUESTION:,} characters.")
    require_new(save, "--save")
    keyboard = Keyboard()
    with stop_requests() as stop_requested, ExitStack() as stack:
        nodes = LocalNodes(rig, namespace, stack, keyboard.answer, sim_time=sim_time, model=model)
        if not nodes.complete:
            raise InputError("a question needs a model. Add --model and --model-url.")
        written = nodes.file.rig
        translator = Translator(
            question, written, dict(_facts(nodes.file)), _free(permits, written)
        )
        deadline = Deadline(SteadyClock(), interrupted=stop_requested)
        allowed_s = _SHARE * (options.budget_s or DEFAULT_BUDGET_S)
        translation, calls = translator.translate(nodes.complete, deadline, allowed_s)
        if translation:
            print(translation.text, file=sys.stderr)
            if save:
                save_new(save, translation.text)
        people = [n for n, each in nodes.file.drivers.items() if isinstance(each, PersonDriver)]
        typed = translation and keyboard.line(
            _confirmation(translation, written, people), stop_requested
        )
        if stop_requested():
            raise KeyboardInterrupt

        request = replace(
            options, task=translation.text if translation else "", task_name="question"
        )
        wanted = [each.quantity for each in translation.supposed] if translation else []
        if is_confirmed := str(typed).lower() in ("y", "yes"):
            task, described = nodes.prepare(request)
        else:
            described = within_reach(nodes.connect(), written.open_to_models, barred=people)
            why = (
                _UNCONFIRMED
                if translation
                else f"the question was not translated: {calls[-1].problem}"
            )
            task = request.looking(question, why)
            units = translation.task.units() if translation else ()
            wanted += (quantity for unit in units for quantity in (*unit.earlier, *unit.quantities))
        record = (described.formula(q, q) for q in dict.fromkeys(wanted) if q in described.channels)
        task = replace(task, drafting=calls, record=tuple(record))
        with live_tree(keyboard, shown=sys.stderr.isatty() and not as_json) as on_progress:
            report = nodes.run(request, task, described, Watcher(on_progress, stop_requested))
        _show(report, translation, described, is_confirmed=is_confirmed, as_json=as_json)
        return exit_status(report)


def _free(controls: Sequence[str], rig: Rig) -> list[str]:
    with about("--permit"):
        if routers := {rig.control(name).name for name in controls} & rig.routing:
            raise InputError(f"{min(routers)} routes readings, so the solver sets it.")
    return [*dict.fromkeys(controls)]


def _facts(rig: RigFile) -> Iterator[tuple[str, Value]]:
    forever = Deadline(SteadyClock())
    for name, driver in rig.drivers.items():
        if isinstance(driver, StoreDriver):
            driver.open(forever)
            for channel in rig.rig.devices[name].channels:
                if channel.unit == rig.rig.quantities[channel.quantity].unit:
                    with suppress(RefusedError):
                        yield channel.quantity, driver.read(channel.quantity, forever).value


def _confirmation(translation: Translation, rig: Rig, people: Sequence[str]) -> str:
    """The search for a cause may read any channel, so each route and each person is named."""
    effects = {
        "It may set {}.": dict.fromkeys((*translation.task.named, *rig.open_to_models)),
        "It also reads {}, which the model supposed.": {
            each.quantity: None for each in translation.supposed if each.quantity in rig.channels
        },
        "To read, it may switch {}.": sorted(rig.routing),
        "It may put questions to {}.": people,
    }
    told = (text.format(", ".join(names)) for text, names in effects.items() if names)
    return " ".join(("Is this what you asked?", *told, "[yes/no]"))


def _show(
    report: Report, translation: Translation | None, rig: Rig, *, is_confirmed: bool, as_json: bool
) -> None:
    supposed = judged(translation.supposed, report, rig) if translation else []
    if as_json:
        told = {
            "task": translation and translation.text,
            "confirmed": is_confirmed,
            "numbers": [*map(asdict, translation.marks)] if translation else [],
            "supposed": supposed,
        }
        print_result(json.dumps(report.as_json | {"translation": told}))
    else:
        lines = map("the model supposed {quantity} = {value}: {status}".format_map, supposed)
        print_result("\n".join((for_people(report, why=False), *lines)))
