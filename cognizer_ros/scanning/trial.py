"""Reads each offered quantity once, so that the rig holds only what works."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pydantic import ValidationError

from cognizer_ros.core.settings import show_value
from cognizer_ros.drivers.base import Deadline, Occasion, RefusedError, SteadyClock
from cognizer_ros.drivers.ros.graph import Graph
from cognizer_ros.drivers.ros.observe_schema import RosObserve
from cognizer_ros.drivers.ros.sources import make_source
from cognizer_ros.scanning.offers import Offer

_AT_ONCE = 32


def try_out(offers: Sequence[Offer], graph: Graph, timeout_s: float) -> None:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(partial(_try, graph, timeout_s), offers))


def _try(graph: Graph, timeout_s: float, offer: Offer) -> None:
    try:
        keys = RosObserve.model_validate(offer.keys)
        if not offer.tried:
            return
        sample = make_source(keys, graph, timeout_s).sense(Occasion(), Deadline(SteadyClock()))
    except ValidationError as error:
        offer.withheld = error.errors()[0]["msg"]
    except RefusedError as error:
        offer.withheld = str(error)
    else:
        offer.withheld = sample.doubt
        value = sample.value if isinstance(sample.value, str) else round(sample.value, 3)
        was = f"was {show_value(value, keys.unit)}"
        note = sample.note if keys.sector else ""  # it says which frame the sector is in
        offer.comment = "; ".join(filter(None, (was, note, offer.comment)))
