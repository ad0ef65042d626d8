"""A run as JUnit XML. Only a verified run that ended safe has no failure and no error."""

from collections import Counter
from typing import BinaryIO
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from cognizer_ros.core.report import ClaimReport, Status, Verdict, by_parent
from cognizer_ros.core.text import legible
from cognizer_ros.reports.dossier import Dossier
from cognizer_ros.reports.measurement import show_comparison
from cognizer_ros.reports.wording import MARKS, story, summary

_KINDS = {Status.FAILED: "failure", Status.INCONCLUSIVE: "error", Status.NOT_RUN: "skipped"}


def write(dossier: Dossier, file: BinaryIO) -> None:
    report = dossier.report
    started = dossier.started_at.strftime("%Y-%m-%dT%H:%M:%S")
    suites = Element("testsuites")
    suite = _add(suites, "testsuite", name=report.goal, timestamp=started)
    properties = _add(suite, "properties")
    facts = {"run": report.run, "verdict": dossier.headline, "subject": report.subject}
    facts |= {f"meta.{each.control}": each.shown for each in report.meta}
    facts |= {f"params.{each.control}": each.shown for each in report.params}
    for name, value in facts.items():
        _add(properties, "property", name=name, value=value)

    children = by_parent(report.claims)

    def lines(claim: ClaimReport, depth: int = 0) -> list[str]:
        own = f"{'  ' * depth}{MARKS[claim.status]} {claim.name} [{claim.check}]: {claim.reason}"
        own += " (discarded)" * claim.discarded
        best_first = sorted(claim.comparisons, key=lambda each: each.closeness, reverse=True)
        worst = {each.name: each for each in best_first}.values()
        compared = (f"{'  ' * (depth + 1)}{show_comparison(each)}" for each in reversed(worst))
        beneath = (line for each in children.get(claim.id, ()) for line in lines(each, depth + 1))
        return [own, *compared, *beneath]

    def case(name: str, group: str, kind: str | None, message: str, text: str) -> None:
        element = _add(suite, "testcase", name=name, classname=group)
        if kind:
            _add(element, kind, text, message=message)
        else:
            _add(element, "system-out", text)

    group = dossier.task_file.split(".")[0] or "task"
    for claim in children.get(0, ()):
        case(claim.name, group, _KINDS.get(claim.status), claim.reason, "\n".join(lines(claim)))
    told = [f"{label}: {text}" if label else text for label, text in summary(report)]
    told += [f"{step.at_s:.2f} s: {step.text}" for step in story(report) if report.repairs]
    if dossier.status.retracted is not None:
        case("verdict", "run", "error", f"retracted: {dossier.status.retracted}", dossier.headline)
    elif report.verdict is Verdict.INCONCLUSIVE:
        case("verdict", "run", "error", f"{dossier.headline}: {report.reason}", "\n".join(told))
    if not report.safe:
        case("safe state", "run", "error", "not confirmed safe", "\n".join(report.unsafe))
    _add(suite, "system-out", "\n".join([dossier.headline, *told]))

    kinds = Counter(element.tag for element in suite.iter())
    counts = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (suites, suite):
        element.attrib |= {name: str(kinds[tag]) for name, tag in counts.items()}
        element.set("time", f"{report.spent_s:.3f}")
    indent(suites)
    ElementTree(suites).write(file, "utf-8", xml_declaration=True)
    file.write(b"\n")


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    element = SubElement(parent, tag, {name: legible(each) for name, each in attributes.items()})
    element.text = legible(text)
    return element
