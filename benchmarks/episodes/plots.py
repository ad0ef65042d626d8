"""The plots of docs/results.md."""

from matplotlib import pyplot

from episodes.estimates import cost_ratio, ratio
from episodes.experiments import ATTEMPTS, ENTAILED, MEASURED, OPEN
from episodes.price import BUDGET_S
from episodes.variants import FULL, NO_MEMORY

_STEP = 5
_COLOURS = {MEASURED: "tab:blue", ENTAILED: "tab:orange", OPEN: "tab:gray"}


def _band(axes, xs, estimates, **style):
    values, lows, highs = zip(*estimates, strict=True)
    (line,) = axes.plot(xs, values, **style)
    axes.fill_between(xs, lows, highs, color=line.get_color(), alpha=0.15, linewidth=0)


def learning(results, path):
    figure, panels = pyplot.subplots(
        2, 3, figsize=(9, 5), layout="constrained", sharex=True, sharey=True
    )
    starts = range(0, 2 * ATTEMPTS, _STEP)
    for axes, (name, lines) in zip(panels.flat, results.items(), strict=True):
        spans = (
            ([scores[at : at + _STEP] for scores in lines[v]] for v in (FULL, NO_MEMORY))
            for at in starts
        )
        _band(axes, [at + (_STEP + 1) / 2 for at in starts], [cost_ratio(*s) for s in spans])
        axes.axhline(0.5, color="black", linewidth=1, linestyle=":")
        axes.axvline(ATTEMPTS + 0.5, color="black", linewidth=1)
        axes.set(title=name, ylim=(0, 1.3))
        axes.grid(alpha=0.3)
    figure.supxlabel(f"attempt; the mix of faults changes after {ATTEMPTS}")
    figure.supylabel("cost of diagnosis, over that with no memory")
    figure.savefig(path, dpi=110)


def pricing(results, path):
    figure, panels = pyplot.subplots(1, 2, figsize=(9, 4), layout="constrained", sharey=True)
    for axes, (variant, by_price) in zip(panels, results.items(), strict=True):
        for way, colour in _COLOURS.items():
            shares = [
                ratio([100 * each[way] for each in seeds], [each.total() for each in seeds])
                for seeds in by_price.values()
            ]
            _band(axes, [*by_price], shares, label=way, color=colour, marker=".")
        axes.axvline(BUDGET_S, color="black", linewidth=1, linestyle=":", label="the budget")
        axes.set(xscale="log", xlabel="round trip of one reading, s", title=variant)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("claims, %")
    panels[0].legend(loc="center left")
    figure.savefig(path, dpi=110)
