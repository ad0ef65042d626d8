"""The solver node: it finds the devices in its namespace and runs one task at a time on them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.action.server import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.node import Node

from cognizer_ros.action import Solve
from cognizer_ros.core.errors import CognizerError, DeviceError
from cognizer_ros.core.report import Progress, Report, Watcher
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Task
from cognizer_ros.drivers.base import Complete
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import SOLVER_NAME
from cognizer_ros.nodes.collector import collect_after, collecting_seldom
from cognizer_ros.nodes.driving import drive
from cognizer_ros.nodes.health import Health
from cognizer_ros.nodes.links import Links
from cognizer_ros.nodes.spinning import on_worker
from cognizer_ros.nodes.wire import fill, unpack
from cognizer_ros.regime.attempt import Attempt
from cognizer_ros.store.ledger import Ledger, default_store

_HEARTBEAT_S = 0.5


class SolverNode(Node):
    def __init__(
        self,
        namespace: str,
        context: Context,
        store: Path | None = None,
        complete: Complete | None = None,
    ) -> None:
        super().__init__(
            SOLVER_NAME, namespace=namespace, context=context, start_parameter_services=False
        )
        self.links = Links(self, complete)
        self._health = Health(self)
        self._store = store or default_store()
        self._ledger: Ledger | None = None
        self._busy = threading.Lock()
        self._closing = False
        self._worker = ThreadPoolExecutor(2)  # the second tells a second caller that it is busy

    def offer_action(self) -> None:
        ActionServer(
            self,
            Solve,
            "~/solve",
            self._execute,
            callback_group=ReentrantCallbackGroup(),
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def solve(self, request: SolveRequest, task: Task, rig: Rig, watcher: Watcher) -> Report:
        """Blocks until the verdict is in and the bench is safe. The node must be spinning."""
        ledger = self._ledger_in(Path(request.store or self._store))
        attempt = Attempt(ledger, request, task, rig, model=bool(self.links.complete))
        run = attempt.run
        self._health.running(run.id, task.goal)
        try:
            report = drive(run, self.links, ledger, watcher)
        except CognizerError as error:
            self._health.failed(run.id, str(error))
            raise
        finally:
            ledger.leave(run.id)
            self.links.forget_unanswered()
        self._health.ended(report)
        try:
            if report.safe:  # or the news must not wait
                attempt.learn(report)
        except Exception as error:  # the verdict is on record, and must reach the caller
            self.get_logger().warning(f"nothing was learned from this run: {error}")
        return report

    def destroy_node(self) -> None:
        if self._ledger:
            self._ledger.close()
        super().destroy_node()

    def _ledger_in(self, store: Path) -> Ledger:
        """Kept open between runs, since closing one waits for the disk."""
        if self._ledger and not self._ledger.is_in(store):
            self._ledger.close()
            self._ledger = None
        self._ledger = self._ledger or Ledger(store)
        return self._ledger

    def finish(self) -> None:
        """Cancel the run under way, if any, and wait for it to make safe."""
        self._closing = True
        self._worker.shutdown()

    def _solve_alone(self, goal: Any, watcher: Watcher, result: Any) -> None:
        if not self._busy.acquire(blocking=False):
            raise DeviceError(f"the solver in {self.get_namespace()} is busy with another task")
        try:
            with collecting_seldom():
                request = unpack(SolveRequest, goal)
                request.document()  # a file that is not YAML is refused without a wait for devices
                rig = self.links.describe(None, lambda: self._closing)
                # A copy, which lets go of the JSON that was made for the ledger.
                report = replace(self.solve(request, request.bind(rig), rig, watcher))
                collect_after(len(report.claims))
                fill(result.report, report)
        finally:
            self._busy.release()

    async def _execute(self, goal: Any) -> Any:
        latest = Progress(0.0, 0.0, ())

        def publish(progress: Progress) -> None:
            nonlocal latest
            latest = replace(progress, claims=())
            goal.publish_feedback(fill(Solve.Feedback(), progress))

        watcher = Watcher(publish, lambda: self._closing or goal.is_cancel_requested)
        # Silence is how a client tells that the solver has died.
        heartbeat = self.create_timer(_HEARTBEAT_S, lambda: publish(latest))
        result = Solve.Result()
        try:
            await on_worker(
                self, self._worker, lambda: self._solve_alone(goal.request, watcher, result)
            )
        except CognizerError as error:
            result.error = str(error)
            goal.abort()
            return result
        finally:
            self.destroy_timer(heartbeat)
        if goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.succeed()
        return result
