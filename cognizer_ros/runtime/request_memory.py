"""Makes a retry harmless: a request with an id is carried out once."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, TypeVar

from cognizer_ros.runtime.requests import (
    Acknowledgement,
    Instruction,
    Observation,
    Observations,
    Observe,
    ObserveMany,
)

_REQUESTS, _RAW_BYTES = 256, 16_000_000
_Answer = TypeVar("_Answer", Observation, Observations, Acknowledgement)


class RequestMemory:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[object, Future[Any]] = {}
        self._sizes: OrderedDict[object, int] = OrderedDict()
        self._total = 0

    def once(
        self, request: Observe | ObserveMany | Instruction, work: Callable[[], _Answer]
    ) -> _Answer:
        if not request.request_id:
            return work()
        key = replace(request, timeout_s=0.0)
        ours: Future[_Answer] = Future()
        with self._lock:
            first: Future[_Answer] = self._answers.setdefault(key, ours)
        if first is not ours:
            return first.result()
        try:
            ours.set_result(answer := work())
        except Exception as error:
            ours.set_exception(error)
            self._remember(key, 0)
            raise
        self._remember(key, len(answer.raw))
        return answer

    def _remember(self, key: object, size: int) -> None:
        with self._lock:
            self._sizes[key] = size
            self._total += size
            while len(self._sizes) > _REQUESTS or self._total > _RAW_BYTES:
                oldest, oldest_size = self._sizes.popitem(last=False)
                self._total -= oldest_size
                del self._answers[oldest]
