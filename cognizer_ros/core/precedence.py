"""Which orders of checking are legal. Choosing among them is the planner's job."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.unit import Unit


class PrecedenceError(InputError):
    def __init__(self, unit: str, message: str) -> None:
        super().__init__(message)
        self.unit = unit


def written_order(units: Sequence[Unit]) -> list[Unit]:
    """Return gates first, then the rest as written. One that comes `after` a later one waits."""
    done: dict[str, Unit] = {}
    waiting: dict[str, list[Unit]] = {}
    for unit in sorted(units, key=lambda unit: not unit.gate):
        ready = [unit]
        while ready:
            each = ready.pop()
            if awaited := next((name for name in each.after if name not in done), None):
                waiting.setdefault(awaited, []).append(each)
            else:
                done[each.name] = each
                ready += reversed(waiting.pop(each.name, ()))
    return [*done.values()]


def stages(units: Sequence[Unit]) -> list[list[Unit]]:
    """Each gate alone and first, each `do` alone and in its place, the others free between them.

    Raises `PrecedenceError` if `after` asks for an order that cannot be had.
    """
    by_name = {unit.name: unit for unit in units}
    for unit in units:
        if by_name[unit.name] is not unit:
            raise PrecedenceError(unit.name, "appears twice. Rename one of them.")
        for name in unit.after:
            if name not in by_name:
                hint = suggest(name, (other for other in by_name if other != unit.name))
                raise PrecedenceError(unit.name, f"comes after unknown claim '{name}'. {hint}")
    try:
        TopologicalSorter({unit.name: unit.after for unit in units if unit.after}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        path = " after ".join(f"'{name}'" for name in cycle)
        raise PrecedenceError(cycle[0], f"is in a cycle: {path}. Remove one `after`.") from None

    found = [[unit] for unit in units if unit.gate]
    free = False
    for unit in (unit for unit in units if not unit.gate):
        if free and not unit.do:
            found[-1].append(unit)
        else:
            found.append([unit])
        free = not unit.do
    stage_of = {unit.name: number for number, stage in enumerate(found) for unit in stage}
    for unit in units:
        if later := [name for name in unit.after if stage_of[name] > stage_of[unit.name]]:
            raise PrecedenceError(
                unit.name,
                f"cannot come after '{later[0]}': gates run first, in the order written, and "
                "nothing moves across a `do`. Reorder the claims or remove the `after`.",
            )
    return found
