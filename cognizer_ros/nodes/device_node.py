"""The lifecycle node of one device."""

import time
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.action.server import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.node import Node

import cognizer_ros.action as action
import cognizer_ros.srv as srv
from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.person.driver import PersonDriver
from cognizer_ros.nodes.asker import Asker
from cognizer_ros.nodes.spinning import SERVICE_QOS, hidden_node, on_worker, outcome
from cognizer_ros.nodes.wire import fill, unpack
from cognizer_ros.runtime.device import Device
from cognizer_ros.runtime.request_memory import no_answer
from cognizer_ros.runtime.requests import (
    Collected,
    Intervene,
    Lease,
    LeaseAnswer,
    Observe,
    ObserveMany,
    Operation,
    Perform,
)

_RETRY_AFTER_S = 1.0


class DeviceNode(LifecycleNode):
    """Starts itself. If that fails it stays up, says why, and tries again when next described."""

    def __init__(self, device: Device, namespace: str, context: Context, *, quiet: bool) -> None:
        super().__init__(
            device.name, namespace=namespace, context=context, start_parameter_services=False
        )
        self._device, self._quiet = device, quiet
        self._port_worker = ThreadPoolExecutor(1)
        described = device.station.rig.devices[device.name]
        self._read_workers = self._port_worker
        if described.reads_at_once > 1:  # a wait for a message must not hold up a stop
            self._read_workers = ThreadPoolExecutor(2 * described.reads_at_once)
        self._frame_worker = ThreadPoolExecutor(1)
        self._motion_workers = ThreadPoolExecutor(max(1, len(described.controls)))
        # Apart from the port's worker, so that a release never waits behind a slow read.
        self._lease_worker = ThreadPoolExecutor(1)
        self._retry_at: float | None = 0.0
        """None once it has started: from then on its state is the user's to change."""
        self._port_worker.submit(self._start)
        self._under_way: dict[object, Future[Any]] = {}
        self._serve(srv.Describe, "describe", self._describe)
        self.port_node: Node | None = None
        """Serves a device that does one thing at a time, on the thread that spins it."""
        if described.reads_at_once == 1 and not any(c.max_time_s for c in described.controls):
            self.port_node = hidden_node(f"{device.name}_port", namespace, context)
        if isinstance(driver := device.driver, PersonDriver):
            (asker := Asker(self)).connect()
            driver.put = asker.put
        self._offer("observe", srv.Observe, Observe, device.observe, self._read_workers)
        self._offer(
            "observe_many", srv.ObserveMany, ObserveMany, device.observe_many, self._read_workers
        )
        self._offer("intervene", srv.Intervene, Intervene, device.intervene, self._port_worker)
        self._serve(srv.Lease, "lease", self._lease)
        self._serve(srv.Collect, "collect", self._collect)
        if described.controls:
            ActionServer(
                self,
                action.Perform,
                "~/perform",
                self._perform,
                callback_group=ReentrantCallbackGroup(),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
            )

    def _offer(
        self, name: str, service: Any, kind: Any, work: Callable[[Any], Any], worker: Executor
    ) -> None:
        def answer(request: Any) -> Any:
            try:
                return work(request)
            except Exception as error:  # rclpy would send nothing, and leave the caller waiting
                self.get_logger().error(traceback.format_exc())
                return no_answer(request, f"its driver failed: {error!r}")

        def at_once(request: Any, response: Any) -> Any:
            return fill(response, answer(unpack(kind, request)))

        async def on_its_worker(request: Any, response: Any) -> Any:
            asked = unpack(kind, request)
            key = asked if asked.request_id else object()
            return fill(response, await self._shared(key, worker, partial(answer, asked)))

        path = f"{self._device.name}/{name}"
        if self.port_node:  # handing over to a thread and back would double the price of a call
            self.port_node.create_service(service, path, at_once, qos_profile=SERVICE_QOS)
        else:
            self._serve(service, name, on_its_worker)

    def _serve(self, service: Any, name: str, callback: Any) -> None:
        group = ReentrantCallbackGroup()
        self.create_service(
            service, f"~/{name}", callback, qos_profile=SERVICE_QOS, callback_group=group
        )

    async def _shared(self, key: object, worker: Executor, work: Callable[[], Any]) -> Any:
        """A repeat of what is still under way waits with it, and takes up no thread."""
        if running := self._under_way.get(key):
            return await outcome(self, running)
        self._under_way[key] = running = worker.submit(work)
        try:
            return await outcome(self, running)
        finally:
            del self._under_way[key]

    def stay_down(self) -> None:
        self._retry_at = None

    def destroy_node(self) -> None:
        for pool in (
            self._port_worker,
            self._read_workers,
            self._frame_worker,
            self._motion_workers,
            self._lease_worker,
        ):
            pool.shutdown(cancel_futures=True)
        super().destroy_node()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        fault = self._device.open()
        self._device.fault = fault or f"{self._device.name} is not active"
        if fault and not self._quiet:
            self.get_logger().error(fault)
        return TransitionCallbackReturn.FAILURE if fault else TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._device.active, self._retry_at = True, None
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        device = self._device
        device.active = False
        device.station.revoke([device.name])
        for entry in device.station.unsafe([device.name]):
            self.get_logger().fatal(f"SAFE STATE NOT CONFIRMED: {entry}")
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._device.close()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stay_down()
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def _start(self) -> None:
        if self._retry_at is None or time.monotonic() < self._retry_at:
            return
        configured = self.trigger_configure() == TransitionCallbackReturn.SUCCESS
        if self._retry_at is not None:
            self._retry_at = time.monotonic() + _RETRY_AFTER_S
            if configured:
                self.trigger_activate()

    async def _describe(self, request: Any, response: Any) -> Any:
        if self._retry_at is not None:
            await on_worker(self, self._port_worker, self._start)
        return fill(response, self._device.describe(request.known_revision))

    async def _collect(self, request: Any, response: Any) -> Any:
        work = partial(self._device.frames.take, request.frame)
        return fill(response, Collected(await on_worker(self, self._frame_worker, work)))

    async def _perform(self, goal: Any) -> Any:
        request = unpack(Perform, goal.request)
        if request.then == 0 and not goal.request.then_is_set:
            request = replace(request, then=None)
        work = partial(self._device.perform, request, lambda: bool(goal.is_cancel_requested))
        answer = await on_worker(self, self._motion_workers, work)
        if goal.is_cancel_requested:
            goal.canceled()
        elif answer.accepted:
            goal.succeed()
        else:
            goal.abort()
        return fill(action.Perform.Result(), answer)

    async def _lease(self, request: Any, response: Any) -> Any:
        try:
            lease = unpack(Lease, request)
        except InputError as error:
            return fill(response, LeaseAnswer(reason=str(error)))
        if lease.operation is Operation.RENEW:
            return fill(response, self._device.lease(lease))
        work = partial(self._device.lease, lease)
        return fill(response, await self._shared(lease, self._lease_worker, work))
