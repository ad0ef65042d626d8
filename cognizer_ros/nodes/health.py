"""The solver's entry on /diagnostics: what it is doing, and its last verdict."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from cognizer_ros.core.report import Report, Verdict
from cognizer_ros.drivers.ros.timers import every

NAME_PREFIX = "cognizer: "
_PERIOD_S = 1.0
_LEVELS = {
    Verdict.VERIFIED: DiagnosticStatus.OK,
    Verdict.INCONCLUSIVE: DiagnosticStatus.WARN,
    Verdict.REFUTED: DiagnosticStatus.ERROR,
}


def level_of(report: Report) -> bytes:
    level: bytes = _LEVELS[report.verdict] if report.safe else DiagnosticStatus.ERROR
    return level


class Health:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._tell(DiagnosticStatus.OK, "idle: no task has been run")
        every(node, _PERIOD_S, self._publish)

    def running(self, run: str, goal: str) -> None:
        self._tell(DiagnosticStatus.OK, f"running: {goal}", run=run, goal=goal)

    def failed(self, run: str, reason: str) -> None:
        self._tell(DiagnosticStatus.ERROR, f"no verdict: {reason}", run=run)

    def ended(self, report: Report) -> None:
        alarm = "" if report.safe else "SAFE STATE NOT CONFIRMED; "
        self._tell(
            level_of(report),
            f"{alarm}{report.verdict.value}: {report.reason}",
            run=report.run,
            goal=report.goal,
            verdict=report.verdict.value,
            standing="" if report.standing is None else report.standing.word,
            causes=", ".join(cause.claim for cause in report.causes),
            spent_s=f"{report.spent_s:.3f}",
            safe=str(report.safe).lower(),
        )

    def _tell(self, level: bytes, message: str, **values: str) -> None:
        self._status = DiagnosticStatus(
            level=level,
            name=NAME_PREFIX + self._node.get_fully_qualified_name(),
            message=message,
            hardware_id=self._node.get_namespace(),
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        self._publish()

    def _publish(self) -> None:
        report = DiagnosticArray(status=[self._status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)
