"""Runs generated tasks on subjects with memory, and prints the figures of docs/oracle.md."""

import argparse
import gc
import json
import multiprocessing
import sys
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from oracle.generator import draw
from oracle.judging import KINDS, judge, perform
from oracle.person import OPEN, QUICK, REFUTED, SLOW, VERIFIED
from oracle.subjects import Traits

MOST_INCONCLUSIVE = 0.02


def run(seed, *, real, with_order=True):
    """Return the episode of that seed, and what its run left behind."""
    if real:
        from oracle.real import run_episode
    else:
        from oracle.virtual import run_episode
    episode = draw(seed, real=real)
    return episode, run_episode(episode, with_order=with_order)


def outcome_of(seed, **how):
    return judge(*run(seed, **how))


def undecided(outcomes, group="sound"):
    """Return the episodes that the oracle decides clearly, and those of them left inconclusive."""
    clear = [o for o in outcomes if o.group == group and o.expected in (VERIFIED, REFUTED)]
    return clear, [outcome for outcome in clear if outcome.verdict == OPEN]


def summarise(outcomes):
    print(f"{len(outcomes)} episodes, {sum(bool(o.findings) for o in outcomes)} with a finding")
    print("verdicts:", dict(Counter(outcome.verdict for outcome in outcomes)))
    print("the oracle:", dict(Counter(outcome.expected or "not clear" for outcome in outcomes)))
    for group in sorted({outcome.group for outcome in outcomes}):
        clear, left = undecided(outcomes, group)
        share = len(left) / max(1, len(clear))
        members = [outcome for outcome in outcomes if outcome.group == group]
        unclear = sum(not outcome.expected for outcome in members) / len(members)
        print(f"{group}: {len(members)} episodes, of which {unclear:.1%} are not clear")
        print(f"  {len(left)} of {len(clear)} clear episodes are inconclusive ({share:.2%})")
        for reason, count in Counter(outcome.reason for outcome in left).most_common(5):
            seed = next(outcome.seed for outcome in left if outcome.reason == reason)
            print(f"    {count}, such as seed {seed}: {reason}")
    for kind in KINDS:
        seeds = [o.seed for o in outcomes if kind in o.findings]
        print(f"| {kind} | {len(seeds)} | {' '.join(map(str, seeds[:8]))}")


def show(seed, **how):
    episode, trace = run(seed, **how)
    rig = episode.rig.document()
    print("RIG", rig["interlocks"])
    for name, device in rig["devices"].items():
        latency_s = next((c.latency_s for c in episode.rig.channels if c.device == name), 0)
        print(f"  {name} ({device['driver']}, {latency_s} s a reading)")
        for key, keys in (device["observe"] | device["act"]).items():
            print(f"    {key}: {json.dumps(keys)}")
    task = episode.task.document(episode.rig)
    claims = task.pop("claims")
    print("TASK", json.dumps(task))
    for name, keys in claims.items():
        print(f"  {name}: {json.dumps(keys)}")
    print(f"OPTIONS repair={episode.repair} all={episode.settle_all} stored={episode.stored}")
    for earlier, traits in episode.earlier:
        print(f"  earlier, on {'another' if traits else 'this'} board: {earlier.goal}")
    traits = dict(asdict(episode.traits).items() - asdict(Traits()).items())
    print("SUBJECT", traits, "left behind:", episode.left_behind)
    for title, log in (("LOG UNTIL INTERRUPTED", trace.first_part), ("LOG", trace.log)):
        if log is not None:
            _show_log(title, log)
    for name, pace in (("quick", QUICK), ("slow", SLOW)):
        done = perform(episode, episode.task, trace.history, trace.began, pace)
        print(
            f"ORACLE, {name}: {done.verdict}{'' if done.is_clear else ' (in doubt)'}", done.statuses
        )
    if report := trace.report:
        print("REPORT", report["verdict"], report["reason"], report["repairs"])
        for claim in report["claims"]:
            indent = "    " if claim["parent"] else "  "
            print(f"{indent}{claim['name']}: {claim['status']}: {claim['reason']}")
    print(judge(episode, trace))


def _show_log(title, log):
    """Leaves out a reading that repeats its channel's last one, if nothing was set since."""
    print(title)
    last = {}
    for event in log:
        if event.kind == "set":
            last.clear()
        if last.get(key := (event.device, event.name)) != event.value:
            print(event)
        last[key] = event.value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["virtual", "real", "show"])
    parser.add_argument("number", type=int, help="how many episodes, or the seed to show")
    parser.add_argument("--first", type=int, default=0, help="the seed to begin with")
    parser.add_argument("--processes", type=int, default=1, help="how many episodes at a time")
    parser.add_argument("--real", action="store_true", help="show the real episode of that seed")
    parser.add_argument("--without-order", action="store_true", help="for a build with no such key")
    options = parser.parse_args()
    how = {"real": options.real or options.kind == "real", "with_order": not options.without_order}
    if options.kind == "show":
        show(options.number, **how)
        return
    outcomes, seeds = [], range(options.first, options.first + options.number)
    gc.set_threshold(50_000)  # An episode makes many short-lived objects.
    with multiprocessing.Pool(options.processes) as pool:
        for outcome in pool.imap(partial(outcome_of, **how), seeds, 1 if how["real"] else 20):
            outcomes.append(outcome)
            if outcome.findings:
                print(f"seed {outcome.seed}: {outcome.findings}", flush=True)
    summarise(outcomes)
    clear, left = undecided(outcomes)
    sys.exit(any(o.findings for o in outcomes) or len(left) > MOST_INCONCLUSIVE * len(clear))


if __name__ == "__main__":
    main()
