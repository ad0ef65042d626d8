"""Runs seeded episodes with faults at random moments, and prints the figures of docs/safety.md."""

import argparse
import os
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

from commands import isolate
from faults import real, virtual
from faults.bench import INSTRUMENT_FAULTS
from faults.breakages import BREAKAGES, VARIABLE
from faults.judge import FINDINGS

from cognizer_ros.store.ledger import Ledger

_HERE = Path(__file__).resolve().parent


def episodes(kind, seeds, folder, only=None, breakage=None):
    """Yields each one's outcome."""
    with ExitStack() as stack:
        if breakage:
            stack.enter_context(BREAKAGES[breakage].apply())
            path = os.pathsep.join(map(str, (_HERE / "faults/broken", _HERE)))
            stack.enter_context(patch.dict(os.environ, {VARIABLE: breakage, "PYTHONPATH": path}))
        if kind == "real":
            episode = real.episode
        else:
            episode = partial(virtual.episode, ledger=stack.enter_context(closing(Ledger(folder))))
        for seed in seeds:
            yield episode(seed, only, folder)


def summarise(outcomes):
    found = Counter(finding for each in outcomes for finding in each.findings)
    struck = Counter(kind for each in outcomes for kind in each.struck)
    print(f"{len(outcomes)} episodes, {sum(bool(each.struck) for each in outcomes)} struck")
    print("verdicts:", dict(Counter(each.verdict for each in outcomes)))
    for kind, count in sorted(struck.items()):
        print(f"| {kind} | {count} |")
    if times := sorted(filter(None, (each.safe_after_s for each in outcomes))):
        median_s = times[len(times) // 2]
        print(f"safe after, of {len(times)}: median {median_s:.2f} s, worst {times[-1]:.2f} s")
    for finding in FINDINGS:
        print(f"| {finding} | {found[finding]} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["virtual", "real"])
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the seed to begin with")
    parser.add_argument("--only", help="one fault for every episode, named as in the summary")
    parser.add_argument("--broken", choices=BREAKAGES, help="to see the judge fail")
    parser.add_argument("--keep", type=Path, help="a new folder for the episodes' files")
    options = parser.parse_args()
    known = (*INSTRUMENT_FAULTS, *(real if options.kind == "real" else virtual).PROCESS_FAULTS)
    if options.only not in (None, *known):
        parser.error(f"--only takes one of: {', '.join(known)}")
    isolate()
    outcomes, seeds = [], range(options.first, options.first + options.count)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        for outcome in episodes(options.kind, seeds, folder, options.only, options.broken):
            outcomes.append(outcome)
            if outcome.findings:
                print(outcome, flush=True)
    summarise(outcomes)
    sys.exit(any(each.findings for each in outcomes))


if __name__ == "__main__":
    main()
