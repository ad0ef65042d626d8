"""Figures with 95 % intervals. The episodes of a seed share a store, so seeds are resampled."""

from typing import NamedTuple

import numpy

_RESAMPLES = 4000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def show(self, scale=1, digits=2):
        value, low, high = (f"{scale * each:.{digits}f}" for each in self)
        return f"{value} ({low} to {high})"


def ratio(above, below):
    """Of two sums, each given seed by seed."""
    above, below = numpy.array(above, float), numpy.array(below, float)
    picks = numpy.random.default_rng(0).integers(len(above), size=(_RESAMPLES, len(above)))
    picks = picks[below[picks].sum(axis=1) > 0]
    ratios = above[picks].sum(axis=1) / below[picks].sum(axis=1)
    return Estimate(above.sum() / below.sum(), *numpy.quantile(ratios, (0.025, 0.975)))


def share(seeds, counts, among=lambda score: True):
    """Resampling finds no doubt about none or all, so those get the exact binomial interval."""
    groups = [[*filter(among, scores)] for scores in seeds]
    hits, sizes = [sum(map(counts, group)) for group in groups], [*map(len, groups)]
    if 0 < sum(hits) < sum(sizes):
        return ratio(hits, sizes)
    bound = 0.025 ** (1 / max(1, sum(sizes)))
    return Estimate(1, bound, 1) if sum(hits) else Estimate(0, 0, 1 - bound)


def costs(seeds):
    return [sum(score.cost_s for score in scores) for scores in seeds]


def mean_cost(seeds):
    return ratio(costs(seeds), [*map(len, seeds)])


def cost_ratio(seeds, baseline):
    return ratio(costs(seeds), costs(baseline))
