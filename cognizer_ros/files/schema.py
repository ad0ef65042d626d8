"""The shape of a file, checked by pydantic and reported in the user's terms."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, ErrorDetails, PydanticCustomError, core_schema

from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.si import parse_amount
from cognizer_ros.core.standing import Standing
from cognizer_ros.files.document import Document, Location

MAX_SECONDS = 30 * 24 * 3600

_EXPECTED = {
    "string_type": "one value",
    "dict_type": "a map of 'name: value'",
    "model_type": "a map of 'key: value'",
    "list_type": "a list like [a, b]",
    "tuple_type": "a list like [a, b]",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
}


def parse_seconds(text: object) -> float:
    if not isinstance(text, str):
        raise InputError("should be a time like '100 ms'.")
    if not 0 <= (seconds := float(parse_amount(text, "s"))) <= MAX_SECONDS:
        raise InputError(f"'{text}' is out of range. Give a time from 0 s to 720 h.")
    return seconds


def parse_positive_seconds(text: object) -> float:
    if not (seconds := parse_seconds(text)):
        raise InputError(f"'{text}' allows no time at all. Give more than 0 s.")
    return seconds


def label(text: str) -> str:
    tidy = " ".join(text.split())
    if not tidy or any(unicodedata.category(c) in ("Cc", "Cs") for c in tidy):
        raise InputError(f"{text!r} is empty or holds a control character. Use plain text.")
    return tidy


def _beside_the_file(text: object, info: ValidationInfo) -> Path:
    if not isinstance(text, str) or not text.isprintable():
        raise PydanticCustomError("input", "should be the path of one file")
    assert isinstance(info.context, Document)
    return Path(info.context.name).absolute().parent / text


def reporting(parse: Any) -> Any:
    """A validator from a function that raises `InputError`."""

    def validate(value: Any) -> Any:
        try:
            return parse(value)
        except InputError as error:
            raise PydanticCustomError("input", "{message}", {"message": str(error)}) from None

    return validate


@dataclass(frozen=True)
class ShortForm:
    """Another way to write a value, which an editor must know of too."""

    expand: Callable[[Any], Any]
    schema: Callable[[JsonSchemaValue], JsonSchemaValue]
    """From the JSON Schema of the long form, that of the short one."""

    def __get_pydantic_core_schema__(
        self, source: Any, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.expand, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        return {"anyOf": [long := handler(schema), self.schema(long)]}


def short_for(key: str) -> ShortForm:
    """Lets a map that needs only `key` be written as that key's value."""
    return ShortForm(
        lambda value: {key: value} if isinstance(value, str) else value, lambda _: TEXT
    )


def written_like(pattern: str, example: str) -> WithJsonSchema:
    message = f"Write it like {example}."  # yaml-language-server shows this
    return WithJsonSchema({"type": "string", "pattern": pattern, "errorMessage": message})


def one_of(words: Iterable[str]) -> WithJsonSchema:
    return WithJsonSchema({"enum": [*words]})


TEXT = {"type": ["string", "number", "boolean"]}
"""An editor sees 5 and true as what YAML makes of them. To us they are text."""
ONE_OR_MORE = ShortForm(
    lambda value: [value] if isinstance(value, str) else value, lambda many: many["items"]
)
"""Lets a list of one be written without its brackets."""
_A_TIME = written_like(r"[0-9.]\s*(\S?s|min|h|days?)$", "100 ms")
Seconds = Annotated[float, BeforeValidator(reporting(parse_seconds)), _A_TIME]
PositiveSeconds = Annotated[float, BeforeValidator(reporting(parse_positive_seconds)), _A_TIME]
StandingWord = Annotated[
    Standing,
    BeforeValidator(reporting(lambda word: Standing.parse(str(word)))),
    one_of(standing.word for standing in Standing),
]
Label = Annotated[str, AfterValidator(reporting(label))]
FilePath = Annotated[Path, BeforeValidator(_beside_the_file), WithJsonSchema({"type": "string"})]
"""Relative to the file that names it."""
Names = Annotated[list[Label], ONE_OR_MORE]


class Section(BaseModel):
    """A map with a closed set of keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key, value in data.items() if isinstance(data, dict) else ():
            if key not in known:
                message = f"unknown key '{key}'. {suggest(key, known)}"
            elif value is None:
                message = f"'{key}' is empty. Give it a value, or remove it."
            else:
                continue
            raise PydanticCustomError("key", "{message}", {"message": message, "key": key})
        return data


_Section = TypeVar("_Section", bound=Section)


def validate(document: Document, schema: type[_Section], data: Any, at: Location = ()) -> _Section:
    try:
        return schema.model_validate(data, context=document)
    except ValidationError as error:
        raise _explain(document, at, error.errors()[0]) from None


def _explain(document: Document, at: Location, error: ErrorDetails) -> InputError:
    location = (*at, *(part for part in error["loc"] if part != "[key]"))
    names = [part for part in location if isinstance(part, str)]
    subject = repr(names[-1]) if names else "the file"
    if error["type"] == "key":
        return document.error((*location, error["ctx"]["key"]), error["msg"])
    if error["type"] == "missing" and isinstance(location[-1], str):
        holder = repr(names[-2]) if len(names) > 1 else "the file"
        return document.error(location, f"{holder} has no {subject}. Add it.")
    if error["input"] is None:
        return document.error(location, f"{subject} is empty. Give it a value.")
    if error["type"] == "too_long":
        return document.error(
            location, f"{subject} should have {error['ctx']['max_length']} values."
        )
    if expected := _EXPECTED.get(error["type"]):
        return document.error(location, f"{subject} should be {expected}.")
    return document.error(
        location, f"{subject}: {error['msg'].rstrip('.?')}{_ending(error['msg'])}"
    )


def _ending(message: str) -> str:
    return "?" if message.endswith("?") else "."
