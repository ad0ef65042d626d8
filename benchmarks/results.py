"""What each mechanism buys, over seeded episodes with hidden ground truth. See docs/results.md."""

import argparse
from pathlib import Path

from episodes import experiments, plots, tables
from episodes.experiments import SCENARIOS, TO_LEARN
from episodes.variants import FLOOR, FRESH, FULL, NO_MEMORY, VARIANTS

ROUND_TRIPS_S = (0.1, 0.3, 0.6, 1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.5, 8, 10, 13, 20, 40)


def compare(seeds, variants, *, lying):
    return {
        variant: [
            [s for name in SCENARIOS for s in experiments.comparison(name, seed, variant, lying)]
            for seed in seeds
        ]
        for variant in variants
    }


def honest(seeds, options):
    results = compare(seeds, options.variants, lying=False)
    print(tables.by_variant(results), tables.by_task(results[FULL]), sep="\n")
    print(tables.misses(results[FULL]))


def lying(seeds, options):
    print(tables.by_variant(compare(seeds, options.variants, lying=True)))


def learning(seeds, options):
    results = {
        name: {
            v: [experiments.learning(name, seed, v) for seed in seeds] for v in (FULL, NO_MEMORY)
        }
        | {FLOOR: [experiments.floor(name, seed) for seed in seeds]}
        | {FRESH: [experiments.fresh_start(name, seed) for seed in seeds]}
        for name in options.tasks
    }
    print(tables.learning(results))
    if options.plots:
        plots.learning(results, options.plots / "learning.png")


def pricing(seeds, options):
    results = {
        v: {s: [experiments.pricing(s, seed, v) for seed in seeds] for s in ROUND_TRIPS_S}
        for v in (NO_MEMORY, FULL)
    }
    print(tables.pricing(results))
    if options.plots:
        plots.pricing(results, options.plots / "pricing.png")


def main():
    # Each with its stride through the seeds.
    parts = {p.__name__: (p, n) for p, n in ((honest, 1), (lying, 4), (learning, 1), (pricing, 4))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=[*parts])
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=[*VARIANTS])
    parser.add_argument(
        "--tasks", nargs="+", choices=TO_LEARN, default=[*TO_LEARN], help="to learn"
    )
    parser.add_argument("--first-seed", type=int, default=1000, help="develop on lower ones")
    parser.add_argument("--seeds", type=int, default=20, help="how many")
    parser.add_argument("--plots", type=Path, help="a folder")
    options = parser.parse_args()
    options.variants = [*dict.fromkeys((FULL, *options.variants))]
    for name in options.only:
        print(f"## {name}\n", flush=True)
        part, stride = parts[name]
        part(range(options.first_seed, options.first_seed + options.seeds, stride), options)


if __name__ == "__main__":
    main()
