"""What controls must satisfy to share a topic, service or action without mixing their values."""

from collections.abc import Mapping
from itertools import permutations

from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.ros.act_schema import RosAct


def require_whole_messages(controls: Mapping[str, RosAct]) -> None:
    """Raise `InputError` if a message would hold a value that the user did not write."""
    for topic in {keys.topic: None for keys in controls.values() if keys.topic}:
        if conflict := conflict_on_topic({n: k for n, k in controls.items() if k.topic == topic}):
            raise InputError(f"{conflict}.")
    calls = {name: keys for name, keys in controls.items() if keys.service or keys.action}
    for (name, keys), (other, others) in permutations(calls.items(), 2):
        is_shared = (keys.service, keys.action) == (others.service, others.action)
        if is_shared and keys.field and others.field and others.field not in keys.written_fields:
            raise InputError(
                f"{name} and {other} each send a whole message to {keys.service or keys.action}, "
                f"so {name} would send a {others.field} that nobody wrote. Give {name} that "
                "field in 'with', or keep one control."
            )


def conflict_on_topic(controls: Mapping[str, RosAct]) -> str | None:
    """Return why these controls cannot make one message together, if they cannot."""
    for (name, keys), (other, others) in permutations(controls.items(), 2):
        if keys.safe == "hold":
            return f"{name} needs a 'safe' value, since each message of {other} also sets it"
        theirs = _written(others)
        for field, value in _written(keys).items():
            if field in theirs and (value is None or value != theirs[field]):
                return f"{name} and {other} share {keys.topic}, and both set {field}. Keep one"
    return None


def _written(keys: RosAct) -> dict[str, str | None]:
    """By field, the fixed value or `None`. One spelling serves Twist and TwistStamped."""
    return {field.removeprefix("twist."): keys.fixed.get(field) for field in keys.written_fields}
