"""The solver node: it finds the devices in its namespace and runs one task at a time on them."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.action.server import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.node import Node

from cognizer_ros.action import Solve
from cognizer_ros.core.errors import CognizerError, DeviceError, InputError
from cognizer_ros.core.report import Progress, Report, Watcher
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.task import Task
from cognizer_ros.drivers.base import Complete
from cognizer_ros.drivers.ros.timers import every
from cognizer_ros.files.request import SolveRequest
from cognizer_ros.files.rig_file import SOLVER_NAME
from cognizer_ros.nodes.callers import Callers
from cognizer_ros.nodes.collector import collect_after, collecting_seldom
from cognizer_ros.nodes.driving import drive
from cognizer_ros.nodes.health import Health
from cognizer_ros.nodes.links import Links
from cognizer_ros.nodes.network import discovery_s, is_networked
from cognizer_ros.nodes.rivals import Rivals
from cognizer_ros.nodes.spinning import on_worker
from cognizer_ros.nodes.wire import fill, unpack
from cognizer_ros.regime.attempt import Attempt
from cognizer_ros.store.ledger import Ledger
from cognizer_ros.store.location import default_store

_HEARTBEAT_S, _GATHER_S = 0.5, 0.2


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
        self._rivals, self._callers = Rivals(self), Callers(self)
        self._gathered_at = time.monotonic() + discovery_s() * is_networked()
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
        self.links.close()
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
                self._rivals.require_none()
                self._require_own(request.store)
                self._callers.require(goal.caller)
                task, rig = self._bind(request, watcher)
                # A copy, which lets go of the JSON that was made for the ledger.
                report = replace(self.solve(request, task, rig, watcher))
                collect_after(len(report.claims))
                fill(result.report, report)
        finally:
            self._busy.release()

    def _require_own(self, store: str) -> None:
        if store and is_networked() and Path(store) != self._store.absolute():
            raise InputError(
                "a solver that is open to the network writes only to its own store. Drop --store "
                "here, and give it where the solver starts."
            )

    def _bind(self, request: SolveRequest, watcher: Watcher) -> tuple[Task, Rig]:
        """Soon after the start, what the task names may be on a machine that is yet to be found."""
        while True:
            rig = self.links.describe(None, lambda: self._closing)
            try:
                return request.bind(rig), rig
            except InputError:
                if time.monotonic() > self._gathered_at or watcher.cancelled():
                    raise
            time.sleep(_GATHER_S)

    async def _execute(self, goal: Any) -> Any:
        latest = Progress(0.0, 0.0, ())

        def publish(progress: Progress) -> None:
            nonlocal latest
            latest = replace(progress, claims=())
            goal.publish_feedback(fill(Solve.Feedback(), progress))

        def is_cancelled() -> bool:
            is_orphaned = self._callers.is_gone(goal.request.caller)
            return self._closing or goal.is_cancel_requested or is_orphaned

        watcher = Watcher(publish, is_cancelled)
        # Silence is how a client tells that the solver has died.
        heartbeat = every(self, _HEARTBEAT_S, lambda: publish(latest))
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
