"""The tables of docs/results.md. `seeds` is always a list of scores for each seed."""

from collections import Counter

from episodes.estimates import cost_ratio, mean_cost, share
from episodes.experiments import ATTEMPTS, ENTAILED, MEASURED, SCENARIOS, WINDOW
from episodes.variants import FLOOR, FRESH, FULL, NO_MEMORY


def _table(header, rows):
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n"


def _percent(seeds, *conditions):
    return share(seeds, *conditions).show(100, 1)


def _wrong(seeds, verdict):
    def is_wrong(score):
        return score.is_wrong and score.verdict == verdict

    return f"{sum(map(is_wrong, _all(seeds)))}: {share(seeds, is_wrong).show(100)}"


def _all(seeds):
    return [score for scores in seeds for score in scores]


def _outcomes(seeds):
    return (
        _wrong(seeds, "verified"),
        _wrong(seeds, "refuted"),
        _percent(seeds, lambda score: score.verdict == "inconclusive"),
        _percent(seeds, lambda score: score.is_right_cause, lambda score: score.is_single_fault),
        _percent(seeds, lambda score: score.is_right_cause, lambda score: score.is_compound),
        mean_cost(seeds).show(),
    )


_OUTCOMES = (
    'wrong "verified", count: %',
    'wrong "refuted", count: %',
    "inconclusive, %",
    "right cause, one fault, %",
    "right cause, more, %",
    "cost, s",
)


def by_variant(results):
    rows = (
        (variant, *_outcomes(seeds), cost_ratio(seeds, results[FULL]).show())
        for variant, seeds in results.items()
    )
    scores = _all(results[FULL])
    return _table(("variant", *_OUTCOMES, "cost over the full system's"), rows) + (
        f"\n{len(scores)} episodes each: {sum(s.is_broken for s in scores)} broken, "
        f"{sum(s.is_single_fault for s in scores)} by one fault. "
        f"A set-point hid a fault from the full system in {sum(s.is_masked for s in scores)}.\n"
    )


def by_task(seeds):
    rows = (
        (name, *_outcomes([[s for s in scores if s.scenario == name] for scores in seeds]))
        for name in SCENARIOS
    )
    return _table(("task", *_OUTCOMES), rows)


def misses(seeds):
    missed = (s for s in _all(seeds) if s.is_single_fault and not s.is_right_cause)
    counts = Counter((s.scenario, *s.faults, s.blamed or s.verdict) for s in missed)
    return _table(("task", "fault", "named", "times"), ((*k, n) for k, n in counts.most_common()))


def window(lines, end):
    return [scores[end - WINDOW : end] for scores in lines]


def learning(results):
    ends = (WINDOW, ATTEMPTS, ATTEMPTS + WINDOW, 2 * ATTEMPTS)
    rows = (
        (
            name,
            mean_cost(lines[NO_MEMORY]).show(),
            *(cost_ratio(window(lines[FULL], e), window(lines[NO_MEMORY], e)).show() for e in ends),
            cost_ratio(window(lines[FRESH], ATTEMPTS), window(lines[NO_MEMORY], ends[-1])).show(),
            cost_ratio(lines[FLOOR], window(lines[NO_MEMORY], ATTEMPTS)).show(),
            *(_percent(lines[v], lambda score: score.is_right_cause) for v in (FULL, NO_MEMORY)),
            sum(score.is_wrong for score in _all(lines[FULL])),
        )
        for name, lines in results.items()
    )
    spans = (f"attempts {end - WINDOW + 1} to {end}" for end in ends)
    last = (FRESH, FLOOR, "right cause, %", "the same with no memory", "wrong verdicts")
    return _table(("task", "no memory, s", *spans, *last), rows)


def pricing(results):
    def percent(seeds, way):
        total = sum(seeds, Counter())
        return round(100 * total[way] / total.total())

    columns = [(variant, way) for variant in results for way in (MEASURED, ENTAILED)]
    rows = ((s, *(percent(results[v][s], way) for v, way in columns)) for s in results[FULL])
    return _table(("round trip, s", *(f"{v}: {way}, %" for v, way in columns)), rows)
