"""What `cognizer check` prints of a task: all that a run of it may command, in order."""

from collections.abc import Iterable, Iterator

from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.obligation import Obligation
from cognizer_ros.core.procedure import Visit
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.settings import Setting, Settings, State, show_settings, show_value
from cognizer_ros.core.task import Permit, Policy, Task
from cognizer_ros.core.text import listed
from cognizer_ros.core.unit import Action, Unit
from cognizer_ros.core.world import World
from cognizer_ros.planning.actions import action_steps
from cognizer_ros.planning.transitions import Commanded, after, in_safe_order, transition
from cognizer_ros.proposers.roles import named_roles

_MOST_LISTED = 20


def procedure_lines(task: Task, rig: Rig) -> Iterator[str]:
    inquiry = Inquiry(task, rig, Policy(), World(rig))
    yield from _Listing(inquiry).lines()
    yield from _diagnosis(task, rig)
    for gate in (claim for claim in inquiry.objective if claim.unit.gate):
        if missing := _unpowered(gate, inquiry):
            yield (
                f"note: gate '{gate.unit.name}' runs unpowered, without {show_settings(missing)}. "
                "A gate takes only its own `given`."
            )


class _Listing:
    """Walks through the visits as a run on a good subject would, and keeps what is commanded."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._rig = inquiry, inquiry.rig
        self._commanded: Commanded = {}
        self._state: Settings = ()

    def lines(self) -> Iterator[str]:
        inquiry, task = self._inquiry, self._inquiry.task
        procedure = inquiry.written_procedure()
        recorded_in = procedure.record_visit and procedure.visits[procedure.record_visit - 1]
        if task.any_order:
            yield "procedure: gates and each `do` in their places, and other states in any order"
        else:
            yield "procedure, in this order:"
        if task.needs:
            yield from self._enter("0.", inquiry.safe_state)
            yield f"      read {listed(task.needs, _MOST_LISTED)}"
            yield from self._route(task.needs)
        visits = _merged(procedure.visits) if task.any_order else procedure.visits
        for number, visit in enumerate(visits, 1):
            yield from self._enter(f"{number}.", visit.state)
            units = [*{claim.unit: None for claim, _ in visit.steps}]
            yield from self._claims(units, visit.state)
            formulas = [formula for unit in units for formula in unit.record]
            if visit is recorded_in:
                yield f"      record {listed([each.name for each in task.record], _MOST_LISTED)}"
                formulas += task.record
            read = (q for unit in units for q in unit.quantities)
            yield from self._route([*read, *(q for f in formulas for q in f.expression.quantities)])
        away = [each.control for each in reversed(self._state) if each.control in self._commanded]
        names = dict.fromkeys([*(n for n in self._commanded if n in self._rig.routing), *away])
        safing = tuple(s for s in self._rig.safe(names) if self._commanded[s.control] != s)
        if safing:
            ordered = in_safe_order(self._commanded, safing, self._rig)
            yield f"  at the end: {show_settings(ordered)}"
        if self._commanded:
            yield "  if anything stops it sooner, all that it has set goes back to safe, in reverse"

    def _enter(self, label: str, state: State) -> Iterator[str]:
        rig, commanded = self._rig, self._commanded
        steps, self._state = transition(commanded, state.settings, rig, self._state), state.settings
        start = tuple(s for s in steps if s.control not in commanded and rig.is_safe(s))
        if start:
            yield f"  from safe: {show_settings(start)}"
        self._commanded = after(commanded, steps)
        away = [setting for setting in state.settings if not rig.is_safe(setting)]
        yield f"  {label:<3} state: {show_settings(away) or 'safe'}"
        rest = [*steps]
        for setting in start:
            rest.remove(setting)
        if rest and not self._inquiry.task.any_order:
            yield f"      way in: {self._commands(rest)}"
        if interlock := rig.forbids(commanded, steps):
            yield f"      interlock '{interlock}' forbids the way in, so the run ends here"

    def _claims(self, units: list[Unit], state: State) -> Iterator[str]:
        plain, waiting = [], []
        for unit in units:
            if unit.do:
                yield f"      {self._action(unit.do, state)}"
            if unit.gate:
                yield f"      gate: {_claim(unit)}. Nothing more is set unless it passes"
            elif unit.timing or unit.after:
                waiting.append(f"      check: {_claim(unit)}")
            else:
                plain.append(unit.name)
        if plain:
            yield f"      check{' at once' * bool(waiting)}: {listed(plain, _MOST_LISTED)}"
        yield from waiting

    def _action(self, action: Action, state: State) -> str:
        settings = action_steps(self._commanded, state, action, None, self._rig).settings
        own = len(settings) - settings[::-1].index(action.settings[-1])
        first, back = settings[: own - len(action.settings)], settings[own:]
        self._commanded = after(self._commanded, settings)
        lead = f"{self._commands(first)}, then " if first else ""
        taken_back = f"back to {show_settings(back)}" if back else "left so"
        return f"do: {lead}{_described(action)}; {taken_back}"

    def _route(self, quantities: Iterable[str]) -> Iterator[str]:
        channels = (c for q in quantities for c in self._rig.channels.get(q, ()))
        routes = {show_settings(channel.via): channel.via for channel in channels if channel.via}
        for via in routes.values():
            self._commanded = after(self._commanded, via)
        if routes:
            yield f"      may read via: {listed([f'({each})' for each in routes], _MOST_LISTED)}"

    def _commands(self, steps: Iterable[Setting]) -> str:
        waits = ((step, self._rig.controls[step.control].settle_s) for step in steps)
        return ", ".join(f"{step} (wait {s:g} s)" if s else str(step) for step, s in waits)


def _merged(visits: list[Visit]) -> list[Visit]:
    """Return the visits of `order: any`, which makes one to each state between two actions."""
    merged: list[Visit] = []
    free: dict[State, Visit] = {}
    for visit in visits:
        if visit.acts or visit.has_gate:
            free.clear()
        elif (first := free.setdefault(visit.state, visit)) is not visit:
            first.steps += visit.steps
            continue
        merged.append(visit)
    return merged


def _claim(unit: Unit) -> str:
    timing = unit.timing
    times = (("hold", timing.hold_s), ("eventually", timing.eventually_s), ("for", timing.for_s))
    terms = [f"{key} {seconds:g} s" for key, seconds in times if seconds]
    terms += [f"after {', '.join(unit.after)}"] if unit.after else []
    return f"{unit.name} ({'; '.join(terms)})" if terms else unit.name


def _described(action: Action) -> str:
    lasting = f" for {action.duration_s:g} s" if action.duration_s else ""
    ending = f" or until {action.until.text}" if action.until else ""
    return show_settings(action.settings) + lasting + ending


def _diagnosis(task: Task, rig: Rig) -> Iterator[str]:
    yield "if a claim fails, diagnosis looks in its state, and may also:"
    lines = [line for unit in task.claims for line in _written_diagnosis(unit, is_claim=True)]
    if task.patterns != ():
        lines += (f"set {_permit(permit, rig)}, for a pattern" for permit in task.permits)
        lines += (
            f"do {_described(unit.do)} once more for '{unit.name}', if the gates pass again"
            for unit in task.units()
            if unit.do and unit.repeatable and not unit.gate
        )
    if rig.open_to_models:
        lines.append(f"set {', '.join(rig.open_to_models)}, for a language model")
    yield from (f"  {line}" for line in lines or ["nothing else: it sets and does nothing"])
    if task.patterns != () and (roles := named_roles(rig, task.named)):
        told = [f"{name} is {role}" for name, role in roles.items()]
        yield f"roles for patterns: {listed(told, _MOST_LISTED)}"


def _written_diagnosis(unit: Unit, *, is_claim: bool = False, gated: bool = False) -> Iterator[str]:
    """Under a gate that has failed, nothing is set or done."""
    gated |= unit.gate
    if not (is_claim or gated):
        swept = (f"{axis[0].control} = {', '.join(s.shown for s in axis)}" for axis in unit.sweep)
        if settings := "; ".join(filter(None, (show_settings(unit.given), *swept))):
            yield f"set {settings}, to check '{unit.name}'"
        if unit.do:
            yield f"do {_described(unit.do)}, to check '{unit.name}'"
    if unit.remedy and not gated:
        yield f"with --repair, set {show_settings(unit.remedy)} for '{unit.name}', and start over"
    if unit.ask:
        yield f"with --repair, make safe and ask \"{unit.ask}\" for '{unit.name}', and start over"
    for assumption in unit.assumes:
        yield from _written_diagnosis(assumption, gated=gated)


def _permit(permit: Permit, rig: Rig) -> str:
    control = rig.controls[permit.control]
    shown = [show_value(value, control.unit) for value in permit.values]
    if not shown:
        return f"{control.name} to any value"
    return f"{control.name} " + (
        f"to {' or '.join(shown)}" if control.choices else f"from {' to '.join(shown)}"
    )


def _unpowered(gate: Obligation, inquiry: Inquiry) -> Settings:
    """Return the settings that power the task's other claims, if `gate` seems to lack them.

    It does if it sets nothing, or leaves off a switch or level of an instrument that it sets.
    """
    rig, unit = inquiry.rig, gate.unit
    own = {s.control for group in unit.written[:3] for s in group if not rig.is_safe(s)}
    given = (s for claim in inquiry.objective if not claim.unit.gate for s in claim.given)
    powering = {
        s.control: s
        for s in reversed([*given])
        if rig.controls[s.control].safe not in (None, s.value)
    }
    devices = {rig.controls[name].device for name in own}

    def is_missed(name: str) -> bool:
        control = rig.controls[name]
        return not own or (control.device in devices and bool(control.choices or not control.safe))

    return tuple(s for name, s in reversed(powering.items()) if name not in own and is_missed(name))
