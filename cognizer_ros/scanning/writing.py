"""The text of the two files. Names come from the graph, so each is quoted or cleaned."""

import json
import re
from collections.abc import Iterable

from cognizer_ros.core.checks.syntax import FUNCTIONS, KEYWORDS
from cognizer_ros.core.text import one_line
from cognizer_ros.scanning.offers import Offer, Offers

_LONGEST_NAME = 56


def name_uniquely(offers: Iterable[Offer]) -> None:
    taken = {*KEYWORDS, *FUNCTIONS, "ok", "active", "true", "false", "null", "until", "for"}
    for offer in offers:
        stem = re.sub(r"[^a-z0-9]+", "_", offer.name.lower())[-_LONGEST_NAME:].strip("_")
        offer.name = stem = stem if stem[:1].isalpha() else f"n_{stem}"
        number = 1
        while offer.name in taken:
            offer.name = f"{stem}_{(number := number + 1)}"
        taken.add(offer.name)


def rig_text(offers: Offers, namespace: str, timeout_s: float, *, simulated: bool) -> str:
    lines = [
        f"# Written by `cognizer scan`. Names without a leading / are relative to {namespace}.",
        "# A line that is commented out gave no value, or should not be used unread.",
        "name: robot",
        *["standing: simulated  # the graph had a /clock"] * simulated,
        "devices:",
        "  robot:",
        "    driver: ros",
        f"    timeout: {timeout_s:.2g} s",
        "    observe:",
    ]
    for offer in offers.quantities:
        comment = "; ".join(filter(None, (offer.comment, offer.withheld)))
        lines.append(f"      {'# ' * bool(offer.withheld)}{_entry(offer, comment)}")
    if offers.controls:
        lines += [
            "    # These move the robot. Their limits and safe values are guesses: check each",
            "    # before you remove its '#', and that of 'act'.",
            "    # act:",
            *(f"    #   {_entry(offer, offer.comment)}" for offer in offers.controls),
        ]
    return "\n".join(lines) + "\n"


def claims(offers: Offers) -> dict[str, str]:
    found: dict[str, str] = {}
    for offer in offers.quantities:
        if offer.claim and not offer.withheld:
            name = one_line(offer.claim[0])
            found[f"{name} ({offer.name})" if name in found else name] = offer.claim[1].format(
                offer.name
            )
    return found


def task_text(claims: dict[str, str]) -> str:
    lines = [
        "# Written by `cognizer scan`. Each least rate is half of what was heard, so a sensor that",
        "# was slow or absent then is not found out. Put in the limits that you mean.",
        "goal: The robot is healthy",
        f"budget: {60 + len(claims)} s",
        "claims:",
        *(f"  {_flow(name)}: {check}" for name, check in claims.items()),
    ]
    return "\n".join(lines) + "\n"


def _entry(offer: Offer, comment: str) -> str:
    return f"{offer.name}: {_flow(offer.keys)}" + f"  # {one_line(comment)}" * bool(comment)


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    is_plain = isinstance(value, str) and re.fullmatch(r"-?[\w/][\w/. ]*(?<! )", value, re.ASCII)
    return str(value) if is_plain and value != "null" else json.dumps(value, ensure_ascii=False)
