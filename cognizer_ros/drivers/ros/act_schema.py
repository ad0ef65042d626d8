"""The rig keys of a control that is set over ROS."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from cognizer_ros.core.devices import CANCEL
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.si import parse_amount, parse_unit
from cognizer_ros.drivers.ros.destinations import USE_AN_ACTION, destination_in_rig
from cognizer_ros.drivers.ros.names import RosName, TypeName, parse_path
from cognizer_ros.files.device_schema import ActSection
from cognizer_ros.files.schema import Label, reporting, written_like

_VELOCITIES = {parse_unit(symbol).dimension for symbol in ("m/s", "rad/s")}


def _rate(text: object) -> float:
    if not 0.1 <= (hertz := float(parse_amount(str(text), "Hz"))) <= 1000:
        raise InputError(f"'{text}' is out of range. Give 0.1 Hz to 1 kHz.")
    return hertz


def _safe_may_be_implied(schema: dict[str, Any]) -> None:
    schema["required"].remove("safe")
    schema["anyOf"] = [{"required": [key]} for key in ("safe", "action", "service")]


_Rate = Annotated[float, BeforeValidator(reporting(_rate)), written_like("Hz$", "20 Hz")]


class RosAct(ActSection):
    model_config = ConfigDict(json_schema_extra=_safe_may_be_implied)

    topic: RosName | None = None
    """To publish the value on."""
    type: TypeName | None = None
    """The message type, if not the one that its subscriber wants."""
    rate: _Rate | None = None
    """Repeats the message while the value is not safe, such as 20 Hz."""
    service: RosName | None = None
    """To call with the value."""
    services: dict[Label, RosName] = Field(default_factory=dict)
    """A service for each choice."""
    action: RosName | None = None
    """To send the value to, as a goal."""
    field: str | None = None
    """Where in the message the value goes, such as linear.x."""
    fixed: dict[str, str] = Field(default_factory=dict, alias="with")
    """Values for other fields."""

    @property
    def written_fields(self) -> list[str]:
        return [*filter(None, [self.field]), *self.fixed]

    @property
    def is_velocity(self) -> bool:
        return parse_unit(self.unit).dimension in _VELOCITIES

    def rest(self) -> str | None:
        return CANCEL if self.action else None

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        defaults: dict[str, Any] = {"safe": CANCEL} if "action" in data else {}
        if isinstance(data.get("services"), dict):
            defaults["choices"] = data["services"]
        elif "field" not in data and "action" in data:
            defaults["choices"] = {"go": "go"}
        elif "field" not in data and "service" in data:
            defaults |= {"choices": {"call": "call"}, "safe": "hold"}
        return defaults | data

    @model_validator(mode="after")
    def _vetted(self) -> "RosAct":
        reporting(RosAct._vet)(self)
        return self

    def _vet(self) -> None:
        if sum(map(bool, (self.topic, self.service, self.services, self.action))) != 1:
            raise InputError("should have one of 'topic', 'service', 'services' and 'action'.")
        for path in self.written_fields:
            parse_path(path)
        if not self.action and (goal := destination_in_rig(self.type, self.written_fields)):
            raise InputError(f"sends a place to go to ({goal}). {USE_AN_ACTION}.")
        if self.field in self.fixed:
            raise InputError(f"has {self.field} in both 'field' and 'with'. Keep one.")
        if not self.topic and (self.rate or self.type):
            raise InputError("only a topic has a 'rate' or a 'type'. Remove it.")
        if self.services and (self.field or self.choices != self.services):
            raise InputError("'services' names one for each choice. Remove 'field' and 'choices'.")
        if not self.field and not self.services and (self.topic or len(self.choices) != 1):
            raise InputError("does not say where its value goes. Add 'field'.")
        if self.action and (self.safe != CANCEL or CANCEL in self.choices):
            raise InputError(f"'{CANCEL}' is always the safe value of an action, and no goal.")
        if self.topic and self.safe == "hold" and (self.rate or self.is_velocity):
            raise InputError("would be left running. Give it a 'safe' value, and a 'max_time'.")
        if (self.action or (self.topic and self.safe != "hold")) and not self.max_time:
            raise InputError("has no 'max_time', the longest that it may run. Add one, like '3 s'.")
