"""The regime for a person: what it holds at one version, and what differs between two."""

from collections.abc import Iterator
from typing import Any

from cognizer_ros.core.text import count, listed, printable
from cognizer_ros.regime.retraction import Retracted

_SHOWN = 5
_NAMED_BY = ("of", "standing")
Exported = dict[str, Any]


def summary(regime: Exported) -> Iterator[str]:
    policy = regime["policy"]
    yield f"evidence standard: {policy['standard']}"
    yield (
        f"exploration: up to {policy['backbones']} backbones at a node, {policy['depth']} deep, "
        f"and afresh in one run of {policy['explore_every']}"
    )
    for entry in regime["claims"]:
        yield ""
        yield f"{_title(entry)}, {count(entry['attempts'], 'attempt')}"
        rates = {
            claim: max(failed / max(checks, 1.0) for failed, checks in cases.values())
            for claim, cases in entry["failures"].items()
            if cases
        }
        for claim in sorted(rates, key=lambda claim: -rates[claim])[:_SHOWN]:
            yield f"  fails {100 * rates[claim]:3.0f} % of late: {printable(claim)}"
        for record in (each for each in regime["backbones"] if _title(each) == _title(entry)):
            for claim, found in [*record["found"].items()][:_SHOWN]:
                best = ", ".join(sorted(found, key=lambda name: -found[name])[:_SHOWN])
                yield "  " + printable(f"'{claim}' was explained by: {best}")
    for entry in regime["patterns"]:
        yield ""
        state = f"rejected: {printable(entry['objection'])}" if entry["objection"] else "admitted"
        yield f"pattern {_title(entry)}, {state}"
        when = entry["pattern"]["when"]
        yield "  " + printable(
            f"when {when['role']}: {when.get('objection', 'failed')}; {when.get('if', 'always')}"
        )
        for unit in entry["pattern"]["units"].values():
            yield "  check " + printable(unit["check"] if isinstance(unit, dict) else unit)
        runs = listed(entry["runs"], _SHOWN)
        yield f"  confirmed {count(entry['confirmations'], 'time')}, in {printable(runs)}"
    if regime["prices"]:
        prices = sum(len(entry["seconds"]) for entry in regime["prices"])
        yield ""
        yield f"{count(prices, 'price')}, of {count(len(regime['prices']), 'rig')}"


def differences(before: Exported, after: Exported) -> list[dict[str, Any]]:
    old, new = dict(_leaves(before)), dict(_leaves(after))
    return [
        {"what": [*path], "before": old.get(path), "after": new.get(path)}
        for path in {**old, **new}
        if old.get(path) != new.get(path)
    ]


def show_differences(changes: list[dict[str, Any]]) -> Iterator[str]:
    heading = None
    for change in changes:
        kind, title, *path = change["what"]
        if heading != (heading := f"{kind} {printable(title)}".strip()):
            yield heading
        before, after = change["before"], change["after"]
        sign = "+" if before is None else "-" if after is None else "~"
        values = " → ".join(_shown(value) for value in (before, after) if value is not None)
        yield f"  {sign} {printable(' / '.join(path))}: {printable(values)}"


def show_retraction(
    runs: list[Retracted], subjects: list[str], version: int | None
) -> Iterator[str]:
    if not runs:
        yield "nothing is left to retract"
        return
    for each in runs:
        rested = each.rested_on and f"(it rested on {each.rested_on})"
        yield "  ".join(filter(None, (each.run, each.verdict, printable(each.subject), rested)))
    done = f"retracted, in version {version}" if version else "would be retracted"
    yield f"{count(len(runs), 'run')} {done}"
    unnamed = sum(not each.subject for each in runs)
    others = [f"those of {unnamed:,} that named none"] * bool(unnamed)
    yield printable(f"subjects affected: {', '.join([*subjects, *others])}")


def _title(entry: Exported) -> str:
    return printable(f"{entry['of']} ({entry['standing']})")


def _leaves(regime: Exported) -> Iterator[tuple[tuple[str, ...], Any]]:
    def walk(path: tuple[str, ...], value: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from walk((*path, key), inner)
        elif value != "":
            yield path, value

    yield from walk(("policy", ""), regime["policy"])
    for kind, entries in regime.items():
        for entry in entries if isinstance(entries, list) else ():
            state = {key: value for key, value in entry.items() if key not in _NAMED_BY}
            yield from walk((kind, _title(entry)), state)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return f"{value:.3g}" if isinstance(value, float) else str(value)
