"""The price of arguing for an item that cannot be measured."""

from cognizer_ros.core.anchor import Anchor
from cognizer_ros.core.examination import outstanding
from cognizer_ros.core.inquiry import Inquiry
from cognizer_ros.core.outcome import not_run
from cognizer_ros.core.report import Decision, Option, Route
from cognizer_ros.core.unit import Backbone
from cognizer_ros.planning.bench import Bench
from cognizer_ros.planning.prices import Prices
from cognizer_ros.planning.routes import quote


def descent(
    anchor: Anchor,
    backbone: Backbone,
    inquiry: Inquiry,
    bench: Bench,
    prices: Prices,
    remaining_s: float,
) -> Decision:
    """Sets the backbone that is to stand in for a measurement beside that measurement."""
    question = anchor.question
    assert question
    premises = [
        question.child(unit, position, backbone.name, argued=True)
        for position, unit in enumerate(backbone.units)
    ]
    look_s, descend_s = (
        quote(
            (read for claim in claims for read in outstanding(claim, not_run(""), inquiry)),
            prices,
            inquiry.rig,
            bench.commanded,
        )
        for claims in ([question], premises)
    )
    if anchor.unknown:
        look_s, reason = None, f"nothing measures it, so '{backbone.name}' only reframes it"
    else:
        merit = "entails it" if backbone.entails else "cannot settle it, and is only argument"
        reason = f"measuring cannot be afforded; '{backbone.name}' {merit}"
    options = (
        Option(Route.LOOK, "", look_s, available=False),
        Option(Route.DESCEND, backbone.name, descend_s, (descend_s or 0.0) <= remaining_s),
    )
    unit = question.unit
    return Decision(
        (unit.name,), unit.check.text, Route.DESCEND, backbone.name, options, remaining_s, reason
    )
