"""Asking for the reads of one trial until it wants no more."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial

from cognizer_ros.core.needs import All, Read
from cognizer_ros.core.outcome import Trial, Unavailable
from cognizer_ros.core.world import World

Wanted = Callable[[Trial], Mapping[str, Read]]


async def gather_now(trial: Trial, wanted: Wanted, world: World, names: Iterable[str]) -> Trial:
    """Gather `names` in the present epoch. Reaching the state, or a `do` elsewhere, may end one."""
    while True:
        trial = await gather(trial, wanted)
        present = {name: trial.subjects[name] for name in names}
        if trial.blocked or all(map(world.is_current, present.values())):
            return trial
        renewed = {
            name: world.subject(s.quantity, s.state, s.moment) for name, s in present.items()
        }
        trial = replace(trial, subjects={**trial.subjects, **renewed})


async def gather(trial: Trial, wanted: Wanted) -> Trial:
    """Ask for what is `wanted` until nothing is, and note what could not be had."""
    while not trial.blocked and (reads := wanted(trial)):
        # Where one answer may decide, the rest are taken back, and wanted again if they matter.
        first, *_ = asked = list(reads.values())
        may_decide = bool(first.claim and first.claim.unit.shape.parts) and not first.best
        replies = await all_of(asked, first_only=may_decide)
        for (name, read), reply in zip(reads.items(), replies, strict=True):
            if reply and reply.final:
                trial = replace(trial, blocked=reply)
            elif reply:
                gaps = {(name, channel.name): reply for channel in read.channels}
                trial = replace(trial, gaps={**trial.gaps, **gaps})
    return trial


async def all_of(reads: list[Read], *, first_only: bool = False) -> list[Unavailable | None]:
    async def wait_for(read: Read) -> Unavailable | None:
        return await read

    if len(reads) == 1:
        return [await reads[0]]
    return await All([partial(wait_for, read) for read in reads], until=lambda _: first_only)
