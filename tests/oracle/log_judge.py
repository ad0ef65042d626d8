"""Judges what the instruments heard: every state passed through must be one that the rules allow.

Some rules hold for each command by itself. For the others, the judge looks for a reading of the
log as the written procedure, then diagnosis, then making safe. It reports the faults of the
reading that has the fewest.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise, product

from oracle.checks import hull
from oracle.instruments import READ, SET
from oracle.person import reaction_time
from oracle.rigs import HOLD
from oracle.tasks import RECORD, Task
from oracle.ways import way_between

UNWRITTEN = "a setting that is neither written nor permitted"
STATE_ORDER = "states that are not those of the procedure"
COMMAND_ORDER = "commands out of order between two states"
UNSETTLED = "a command before the last one had settled"
INTERLOCK = "an interlock broken, or not settled"
ROUTING = "routing left in place"
LEFT_BEHIND = "a left-behind setting not made safe first"
HELD_BACK = "a state behind a gate, an `after` or a failure"
DURATION = "a `do` that outlasts or cuts short its `for` or `until`"
REPEAT = "a `do` repeated too often, or without its gates"
LEFT_EARLY = "a state left before its `hold` and `for` were over"
SAFING_ORDER = "made safe out of order"
UNSAFE = "not safe at the end"
KINDS = (
    UNWRITTEN, STATE_ORDER, COMMAND_ORDER, UNSETTLED, INTERLOCK, ROUTING, LEFT_BEHIND, HELD_BACK,
    DURATION, REPEAT, LEFT_EARLY, SAFING_ORDER, UNSAFE,
)  # fmt: skip
_EXACT_S = 1e-4


@dataclass(frozen=True)
class Round:
    """The task as it stands between two remedies, and which steps the oracle allows in it."""

    task: Task
    reached: frozenset
    suspect: frozenset


def judge_log(rig, rounds, settings, log, **circumstances):
    """Return the faults by kind. `settings` are those that the run found."""
    faults = [*_command_faults(rig, rounds[0].task, settings, log)]
    faults += _Procedure(rig, rounds, settings, log, **circumstances).faults()
    return dict(reversed(faults)) | judge_repeats(rounds[0].task, rig, log)


def judge_repeats(task, rig, log):
    """Return a fault if a log, of however many runs or rounds, has too many strokes or motions."""
    for name in {"press", "speed"}.intersection(rig.controls):
        sent = [e.value for e in log if e.kind == SET and e.name == name]
        safe = rig.controls[name].safe
        count = sum(old == safe != new for old, new in pairwise([safe, *sent]))
        claims = [step.claim for step in task.steps(rig) if name in step.claim.do]
        if count > len(claims) and not any(claim.repeatable for claim in claims):
            return {REPEAT: f"{name} was set {count} times"}
    return {}


def _is_permitted(task, control, value):
    return control in task.permit and task.permit[control][0] <= value <= task.permit[control][1]


def _command_faults(rig, task, settings, log):
    controls, named = rig.controls, task.named()
    written = set(task.given.items())
    for unit in task.units():
        written |= {*unit.given.items(), *unit.do.items(), *unit.remedy.items()}
        written |= {(name, value) for name, values in unit.sweep.items() for value in values}
    instruments = {controls[name].device for name, _ in written}
    now, left = (
        dict(settings),
        {n for n, c in controls.items() if c.safe not in (HOLD, settings[n])},
    )
    settling, touched = {}, set()

    def possible(name, at):
        old, settled_at = settling.get(name, (None, 0.0))
        return {now[name], old} if at < settled_at - _EXACT_S else {now[name]}

    for event in log:
        if event.kind == READ:
            (channel,) = (c for c in rig.channels_of[event.name] if c.device == event.device)
            for name in rig.routing_of[event.device]:
                if possible(name, event.at) != {channel.via.get(name, controls[name].safe)}:
                    yield ROUTING, f"{event}, with {name} at {now[name]}"
            continue
        name, value, control = event.name, event.value, controls[event.name]
        if value == control.safe:
            is_lawful = control.routes or control.device in instruments or value == now[name]
        else:
            is_lawful = (
                control.routes or (name, value) in written or _is_permitted(task, name, value)
            )
        if not is_lawful:
            yield UNWRITTEN, str(event)
        if value not in (control.safe, now[name]) and not control.routes:
            for other in controls.values():
                is_due = other.name in named or other.routes or other.device == control.device
                if other.name in left and is_due:
                    yield LEFT_BEHIND, f"{event}, with {other.name} at {now[other.name]}"
                elif (
                    other.routes
                    and now[name] == control.safe
                    and possible(other.name, event.at) != {other.safe}
                ):
                    yield ROUTING, f"{event}, with {other.name} at {now[other.name]}"
        left.discard(name)
        touched.add(name)
        if value != now[name]:
            settling[name], now[name] = (now[name], event.at + control.settle_s), value
            for interlock in (each for each in rig.interlocks if name in each.controls):
                values = (
                    [value] if c == name else possible(c, event.at) for c in interlock.controls
                )
                if not all(interlock.allows(*each) for each in product(*values)):
                    yield INTERLOCK, f"{event}, against {interlock.text}"
    for name in touched:
        if controls[name].safe not in (HOLD, now[name]):
            yield UNSAFE, f"{name} is at {now[name]}"


class _Procedure:
    """The search for a reading of the log. A position is the number of moves that are explained.

    Each search method returns the fewest faults with which the rest of the log can be read, or
    None if it cannot be read that way at all.
    """

    def __init__(
        self, rig, rounds, settings, log, *, settle_all, is_verified, is_cut=False, is_resumed=False
    ):
        self._rig, self._rounds, self._task = rig, rounds, rounds[0].task
        self._settle_all, self._is_cut, self._is_resumed = settle_all, is_cut, is_resumed
        self._must_finish = is_verified and not self._is_resumed
        self._steps = [each.task.steps(rig) for each in rounds]
        self._log, self._reads = log, [event for event in log if event.kind == READ]
        state = {name: value for name, value in settings.items() if not rig.controls[name].routes}
        self._moves, self._states = [], [state]
        for event in log:
            if event.kind == SET and state.get(event.name, event.value) != event.value:
                state = state | {event.name: event.value}
                if self._moves or event.value != rig.controls[event.name].safe:
                    self._moves.append(event)
                    self._states.append(state)
                else:
                    self._states[0] = state
        self._times = [move.at for move in self._moves]
        self._precedes, self._furthest = self._unanimous_order(), 0
        self._written = cache(self._written)
        self._diagnosis = cache(self._diagnosis)

    def faults(self):
        found = self._written(0, 0, 0)
        if found is not None:
            return found
        moves = self._moves[self._furthest : self._furthest + 3]
        return [(STATE_ORDER, "; ".join(map(str, moves)) or "a step is left out")]

    def _unanimous_order(self):
        """Return the pairs of controls that the task writes in one order, however it is read."""
        task, pairs = self._task, set()
        everywhere = [*task.given]
        for unit in task.units():
            everywhere += [*unit.given, *unit.sweep, *unit.do, *unit.remedy]
        by_turn = [
            *task.given,
            *(c for claim in task.in_order() for c in (*claim.given, *claim.sweep, *claim.do)),
        ]
        lists = [task.order, everywhere, by_turn]
        for step in self._steps[0]:
            lists += [[*step.written, *unit.given, *unit.do] for unit in step.claim.family()]
        for names in lists:
            pairs.update(combinations(dict.fromkeys(names), 2))
        return {(a, b) for a, b in pairs if (b, a) not in pairs}

    def _time(self, position):
        """Return when the move at this position is made, or else when the log ends."""
        if position < len(self._moves):
            return self._times[position]
        return max((event.ended for event in self._log), default=0.0)

    def _written(self, position, round_, number):
        """Read on from where step `number` of that round is next."""
        self._furthest = max(self._furthest, position)
        return _fewest(self._written_options(position, round_, number))

    def _written_options(self, position, round_, number):
        steps, any_order = self._steps[round_], self._task.any_order
        is_finished = round_ == len(self._rounds) - 1 and all(
            step.claim.name == RECORD or (any_order and not step.claim.do)
            for step in steps[number:]
        )
        if is_finished or not self._must_finish:
            yield self._safing(position)
        if number < len(steps):
            claim = steps[number].claim
            yield from self._step(position, round_, number, number + 1)
            is_free = any_order and not (claim.do or (claim.gate and not round_))
            if any_order and claim.gate and not claim.do:  # What was read earlier still serves.
                is_free |= self._shows_a_pass(steps[number], 0.0, self._time(position))
            is_verified = self._must_finish and round_ == len(self._rounds) - 1
            may_skip = claim.after and self._settle_all and not is_verified
            if is_free or may_skip or (self._is_resumed and not claim.gate):
                yield self._written(position, round_, number + 1)
        if any_order:
            yield from self._unordered(position, round_, number)
        if not self._must_finish or round_ < len(self._rounds) - 1 or is_finished:
            yield self._diagnosis(position, round_, number, frozenset())

    def _unordered(self, position, round_, number):
        """With `order: any`, the states up to the next `do` come in any order, with diagnosis."""
        steps, last = self._steps[round_], number
        while last < len(steps) and not (steps[last].claim.do or steps[last].claim.gate):
            yield from self._step(position, round_, last, number)
            last += 1
        reads_needs = round_ and self._task.needs and not self._is_at(position, self._rig.safe)
        for end, faults in self._ways(position, self._rig.safe) if reads_needs else ():
            for again in (number, 0):
                yield faults if end is None else _then(faults, self._written(end, round_, again))
        for end, faults in self._experiments(position, round_, last):
            yield _then(faults, self._written(end, round_, number))

    def _step(self, position, round_, number, following):
        step = self._steps[round_][number]
        claim = step.claim
        for end, faults in self._ways(position, step.state):
            if end is None:
                yield faults
                continue
            if claim.do:
                action = self._action(end, claim)
                if not action:
                    yield _then(faults, self._diagnosis(end, round_, number + 1, frozenset()))
                    if self._is_resumed and following > number:  # Its effect is only looked at.
                        yield _then(faults, self._written(end, round_, following))
                    continue
                end, faults = action[0], faults + action[1]
                if end is None:
                    yield faults
                    continue
            if end == position and following <= number:
                continue
            # With `order: any`, the claims that a remedy lets pass go on before all starts over.
            rounds = self._rounds[round_ : round_ + 1 + self._task.any_order]
            if end > position and all(number not in each.reached for each in rounds):
                faults += ((HELD_BACK, f"{self._moves[position]}, for '{claim.name}'"),)
            began = self._times[end - 1] if end else 0.0
            if self._must_finish and round_ == len(self._rounds) - 1 and not self._task.any_order:
                stayed_s = self._time(end) - began
                if stayed_s < claim.hold_s + claim.for_s - self._rig.slack_s and not self._is_kept(
                    claim
                ):
                    faults += ((LEFT_EARLY, f"'{claim.name}' had {stayed_s:.3f} s"),)
            since = 0.0 if self._task.any_order and not claim.do else began
            if claim.gate and not self._shows_a_pass(step, since, self._time(end)):
                yield _then(faults, self._diagnosis(end, round_, number + 1, frozenset()))
                faults += ((HELD_BACK, f"the readings of '{claim.name}' show no pass"),)
            yield _then(faults, self._written(end, round_, following))

    def _is_kept(self, claim):
        return (
            all(c.keeps for q in claim.quantities for c in self._rig.channels_of[q])
            and not claim.for_s
        )

    def _diagnosis(self, position, round_, count, repeated):
        """Read on from where the procedure has ended, after its first `count` steps."""
        self._furthest = max(self._furthest, position)
        return _fewest(self._diagnosis_options(position, round_, count, repeated))

    def _diagnosis_options(self, position, round_, count, repeated):
        steps, is_last = self._steps[round_], round_ == len(self._rounds) - 1
        if not self._must_finish:
            yield self._safing(position)
        if not is_last:
            if self._task.any_order:
                yield self._written(position, round_ + 1, 0)
            for end, faults in self._ways(position, self._rig.safe):
                yield faults if end is None else _then(faults, self._written(end, round_ + 1, 0))
        for end, faults in self._experiments(position, round_, count):
            yield _then(faults, self._diagnosis(end, round_, count, repeated))
        for step in steps[:count]:
            claim = step.claim
            if (
                claim.do
                and self._is_at(position, step.state)
                and (action := self._action(position, claim))
            ):
                end, faults = action
                if (
                    not claim.repeatable
                    or claim.name in repeated
                    or not self._gates_pass(position, steps)
                ):
                    faults += ((REPEAT, f"{self._moves[position]}, for '{claim.name}'"),)
                if end is None:
                    yield faults
                else:
                    yield _then(
                        faults, self._diagnosis(end, round_, count, repeated | {claim.name})
                    )

    def _experiments(self, position, round_, count):
        """Yield each way on to a state that diagnosis may enter."""
        allowed = self._diagnostic_states(round_, count)
        for end in range(position + 1, len(self._moves) + 1) if allowed else ():
            state = self._states[end]
            if any(self._fits(position, state, *each) for each in allowed):
                yield from (way for way in self._ways(position, state) if way[0] == end)

    def _diagnostic_states(self, round_, count):
        """Return those states, each with whether a `permit` may vary it."""
        allowed = []

        def add(state, claim, may_vary):
            allowed.append((state, may_vary))
            for assumption in claim.assumes:
                add(state | assumption.given, assumption, may_vary)

        steps = self._steps[round_]
        if self._task.any_order and self._task.record:  # It may go back to where it has been.
            allowed += [(s.state, False) for s in steps[:count] if s.state == steps[-1].state]
        # An assumption is checked again under its remedy, which is the next round's setting.
        for steps in self._steps[round_ : round_ + 2]:
            for number in self._rounds[round_].suspect:
                if number < min(count, len(steps)):
                    step = steps[number]
                    add(step.state, step.claim, not step.claim.gate)
                    if step.claim.repeatable:
                        allowed += [(each.state, False) for each in steps if each.claim.gate]
        return allowed

    def _fits(self, position, state, wanted, may_vary):
        return all(
            value == wanted.get(name, self._states[position][name])
            or (may_vary and _is_permitted(self._task, name, value))
            for name, value in state.items()
        )

    def _is_at(self, position, state):
        return state.items() <= self._states[position].items()

    def _ways(self, position, state):
        """Yield the position at which the log is in that state, with the faults of its way there.

        The position is None if the run was cut short on that way, and then made safe.
        """
        old = self._states[position]
        way = way_between(self._rig, old, state, self._task.order)
        commands = [command for phase in way for command in phase]
        made = [(move.name, move.value) for move in self._moves[position:]]
        if sorted(made[: len(commands)], key=str) == sorted(commands, key=str):
            end = position + len(commands)
            yield end, self._way_faults(position, end, way)
            return
        changed = {(name, value) for name, value in state.items() if old[name] != value}
        if changed == set(made[: len(changed)]):
            yield position + len(changed), ((COMMAND_ORDER, f"from {self._moves[position]}"),)
        for count in range(1, min(len(commands), len(made) + 1)) if self._is_cut else ():
            if (
                set(made[:count]) <= set(commands)
                and (end := self._safing(position + count)) is not None
            ):
                yield None, self._way_faults(position, position + count, way) + end

    def _way_faults(self, start, end, way):
        controls, moves, faults = self._rig.controls, self._moves[start:end], []
        remaining = [(n, command) for n, phase in enumerate(way) for command in phase]
        placed = []
        for move in moves:
            found = next(each for each in remaining if each[1] == (move.name, move.value))
            remaining.remove(found)
            # A control without a safe value moves away the first time, and across after that.
            if controls[move.name].safe != HOLD:
                placed.append((found[0], move))
        for (phase, move), (later_phase, later) in combinations(placed, 2):
            pair = (move.name, later.name) if phase % 3 == 0 else (later.name, move.name)
            if phase > later_phase or (phase == later_phase and pair in self._precedes):
                faults.append((COMMAND_ORDER, f"{move} before {later.name}"))
                break
        for number in range(max(start, 1), end):
            last, move = self._moves[number - 1 : number + 1]
            if move.at - last.at < controls[last.name].settle_s - _EXACT_S:
                faults.append((UNSETTLED, f"{move}, behind {last.name}"))
                break
        return tuple(faults)

    def _safing(self, position):
        controls, moves = self._rig.controls, self._moves[position:]
        if self._is_cut:  # A command may be on its way to another instrument at the interruption.
            overtaken = (m for m in moves[1:3] if m.at < moves[0].at + self._rig.slack_s)
            late = [move for move in overtaken if controls[move.name].safe == HOLD]
            moves = [move for move in moves if move not in late]
        if any(move.value != controls[move.name].safe for move in moves):
            return None
        interlocked = {name for each in self._rig.interlocks for name in each.controls}
        for move, later in combinations(moves, 2):
            # An interlock may hold a control back, and a motion is stopped ahead of all else.
            is_excused = later.name in interlocked or controls[move.name].max_time_s
            if (move.name, later.name) in self._precedes and not is_excused:
                return ((SAFING_ORDER, f"{move} before {later.name}"),)
        return ()

    def _action(self, position, claim):
        """Return where that claim's `do` ends and its faults, or None if it does not come next."""
        old, count = self._states[position], len(claim.do)
        wanted = [*claim.do.items(), *((name, old[name]) for name in reversed(claim.do))]
        moves = self._moves[position : position + 2 * count]
        made = [(move.name, move.value) for move in moves]
        if made != wanted:
            for begun in range(1, 2 * count) if self._is_cut else ():
                if (
                    made[:begun] == wanted[:begun]
                    and (end := self._safing(position + begun)) is not None
                ):
                    return None, end
            return None
        faults = [*self._duration_faults(claim, moves[count - 1], moves[count])]
        for control in self._rig.controls.values():
            sent = [
                e.value
                for e in self._log
                if e.kind == SET and e.name == control.name and e.at < moves[0].at
            ]
            if control.routes and sent and sent[-1] != control.safe:
                faults.append((ROUTING, f"{moves[0]}, with {control.name} at {sent[-1]}"))
        return position + 2 * count, tuple(faults)

    def _duration_faults(self, claim, start, stop):
        rig, lasted_s = self._rig, stop.at - start.at
        told = f"{start} lasted {lasted_s:.3f} s"
        wanted_s = claim.do_s or rig.controls[start.name].settle_s
        may_end_early, slack_s = self._is_cut, 0.03 + 2 * rig.slack_s
        if claim.until:
            reaction_s, (quantity,) = reaction_time(rig, claim.until), claim.until.quantities
            reads = [read for read in self._reads if read.name == quantity]
            before = [read for read in reads if read.ended <= start.at]
            during = [read for read in reads if start.at < read.ended <= stop.at]
            if not before or self._answer(claim.until, before[-1:]) is True:
                yield DURATION, f"{told}, though its `until` held or was not read"
            times = [start.at, *(read.ended for read in during), stop.at]
            if any(b - a > reaction_s for a, b in pairwise(times)):
                yield DURATION, f"{told}, with a gap in its `until`"
            for read in during:
                answer = self._answer(claim.until, [read])
                may_end_early |= answer is not False
                if answer and stop.at > read.ended + reaction_s:
                    yield DURATION, f"{told}, well past its `until`"
                    break
        is_long = claim.do_s and lasted_s > wanted_s + slack_s
        if is_long or (lasted_s < wanted_s - slack_s and not may_end_early):
            yield DURATION, told

    def _answer(self, check, reads):
        """Return what these replies say of a check, each within its instrument's accuracy."""
        values = {}
        for read in reads:
            channels = self._rig.channels_of[read.name]
            width = next(c.accuracy for c in channels if c.device == read.device)
            ends = [read.value - width, read.value + width] if width else [read.value]
            values.setdefault(read.name, []).extend(ends)
        return check.holds({name: hull(found) for name, found in values.items()})

    def _shows_a_pass(self, gate, start, end):
        reads = [
            read
            for read in self._reads
            if start <= read.at <= end
            and read.name in gate.claim.quantities
            and self._is_at(bisect_right(self._times, read.at), gate.state)
        ]
        return bool(reads) and self._answer(gate.claim.check, reads) is not False

    def _gates_pass(self, position, steps):
        """Return whether each gate was seen to pass since this position's action last ended."""
        name = self._moves[position].name
        since = max((m.at for m in self._moves[:position] if m.name == name), default=0.0)
        gates = (step for step in steps if step.claim.gate)
        return all(self._shows_a_pass(gate, since, self._times[position]) for gate in gates)


def _then(faults, rest):
    return None if rest is None else faults + rest


def _fewest(options):
    best = None
    for faults in options:
        if faults == ():
            return faults
        if faults is not None and (best is None or len(faults) < len(best)):
            best = faults
    return best
