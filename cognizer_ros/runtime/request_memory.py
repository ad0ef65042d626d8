"""Makes a retry harmless: a request with an id is carried out once."""

import re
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

COUNTED = "#"
"""Before a number, in the ids of a holder that counts upward. Those are never carried out twice."""
_REQUESTS, _RAW_BYTES, _HOLDERS = 256, 16_000_000, 64
_Request = Observe | ObserveMany | Instruction
_Answer = TypeVar("_Answer", Observation, Observations, Acknowledgement)


def no_answer(request: _Request, reason: str) -> Any:
    """For a request that may or may not have been carried out."""
    if isinstance(request, Instruction):
        return Acknowledgement(sent=True, reason=reason)
    seen = Observation(reason=reason)
    return seen if isinstance(request, Observe) else Observations((seen,), (0.0,))


class RequestMemory:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._answers: dict[_Request, Future[Any]] = {}
        self._sizes: OrderedDict[_Request, int] = OrderedDict()
        self._total = 0
        self._forgotten: dict[str, int] = {}
        """By holder, the highest count whose answer has been dropped."""

    def once(self, request: _Request, work: Callable[[], _Answer]) -> _Answer:
        if not request.request_id:
            return work()
        key = replace(request, timeout_s=0.0)
        ours: Future[_Answer] = Future()
        with self._lock:
            is_old = 0 < _count(request) <= self._forgotten.get(request.holder, 0)
            if is_old and key not in self._answers:
                ours.set_result(no_answer(request, "its answer was lost, and is no longer kept"))
                return ours.result()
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

    def _remember(self, key: _Request, size: int) -> None:
        with self._lock:
            self._sizes[key] = size
            self._total += size
            while len(self._sizes) > _REQUESTS or self._total > _RAW_BYTES:
                oldest, oldest_size = self._sizes.popitem(last=False)
                self._total -= oldest_size
                del self._answers[oldest]
                if count := _count(oldest):
                    earlier = self._forgotten.pop(oldest.holder, 0)
                    self._forgotten[oldest.holder] = max(count, earlier)
            while len(self._forgotten) > _HOLDERS:
                del self._forgotten[next(iter(self._forgotten))]


def _count(request: _Request) -> int:
    counted = re.fullmatch(rf"{COUNTED}([0-9]{{1,18}})", request.request_id)
    return int(counted[1]) if counted and request.holder else 0
