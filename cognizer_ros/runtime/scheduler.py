"""Advances the coroutines of `solve()` until each is waiting on the outside world."""

from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass, field
from typing import Any

from cognizer_ros.core.needs import All, Need


@dataclass(eq=False)
class _Strand:
    steps: Generator[Need[Any], Any, Any]
    group: "_Group | None" = None
    index: int = 0
    waiting: "Need[Any] | _Group | None" = None
    dropped: bool = False


@dataclass(eq=False)
class _Group:
    need: All[Any]
    owner: _Strand
    answers: list[Any]
    unfinished: int
    blockers: dict[int, set[int]]
    dependants: dict[int, list[int]] = field(default_factory=dict)
    running: dict[int, _Strand] = field(default_factory=dict)


class Scheduler:
    def __init__(
        self,
        root: Awaitable[None],
        *,
        submit: Callable[[Need[Any]], None],
        withdraw: Callable[[Need[Any]], None],
    ) -> None:
        """Each need goes to `submit`, and ends either in `answer` or in `withdraw`."""
        self.done = False
        self._submit, self._withdraw = submit, withdraw
        self._waiting: dict[Need[Any], _Strand] = {}
        # A stack, so that needs are submitted in the order written.
        self._ready: list[tuple[_Strand, Any]] = [(_Strand(root.__await__()), None)]

    @property
    def blocked(self) -> bool:
        return not self._ready

    def is_waiting(self, need: Need[Any]) -> bool:
        return need in self._waiting

    def answer(self, need: Need[Any], value: Any) -> None:
        strand = self._waiting.pop(need)
        strand.waiting = None
        self._ready.append((strand, value))

    def resume_one(self) -> None:
        strand, value = self._ready.pop()
        if strand.dropped:
            return
        try:
            need = strand.steps.send(value)
        except StopIteration as stop:
            self._finish(strand, stop.value)
            return
        if isinstance(need, All):
            self._fork(strand, need)
        else:
            strand.waiting, self._waiting[need] = need, strand
            self._submit(need)

    def _fork(self, owner: _Strand, need: All[Any]) -> None:
        count = len(need.children)
        blockers = {index: set(earlier) for index, earlier in need.after.items() if earlier}
        owner.waiting = group = _Group(need, owner, [None] * count, count, blockers)
        for index, earlier in blockers.items():
            for other in earlier:
                group.dependants.setdefault(other, []).append(index)
        self._start(group, [index for index in range(count) if index not in blockers])
        if not count:
            self._join(group)

    def _start(self, group: _Group, indices: list[int]) -> None:
        for index in reversed(indices):
            strand = _Strand(group.need.children[index]().__await__(), group, index)
            group.running[index] = strand
            self._ready.append((strand, None))

    def _finish(self, strand: _Strand, value: Any) -> None:
        if (group := strand.group) is None:
            self.done = True
            return
        del group.running[strand.index]
        group.answers[strand.index] = value
        group.unfinished -= 1
        if not group.unfinished or (group.need.until and group.need.until(value)):
            self._join(group)
            return
        dependants = group.dependants.get(strand.index, [])
        for index in dependants:
            group.blockers[index].remove(strand.index)
        self._start(group, [index for index in dependants if not group.blockers[index]])

    def _join(self, group: _Group) -> None:
        self._drop_children(group)
        group.owner.waiting = None
        self._ready.append((group.owner, group.answers))

    def _drop_children(self, group: _Group) -> None:
        for strand in group.running.values():
            strand.dropped = True
            if isinstance(strand.waiting, _Group):
                self._drop_children(strand.waiting)
            elif strand.waiting:
                del self._waiting[strand.waiting]
                self._withdraw(strand.waiting)
            strand.steps.close()
