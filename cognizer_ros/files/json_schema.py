"""JSON Schemas of the files, for editors, made from the models that read them.

A key's description is the docstring below its field. Only this module reads those, so that they
cost a run nothing.
"""

import ast
import inspect
import textwrap
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from cognizer_ros.drivers.registry import device_schema, driver_names
from cognizer_ros.files.pattern_schema import PatternsSection
from cognizer_ros.files.profile_file import read_profile, shipped_profiles
from cognizer_ros.files.rig_file import RigSection
from cognizer_ros.files.schema import TEXT, Section
from cognizer_ros.files.task_schema import TaskSection

_TOPS: dict[str, type[Section]] = {
    "rig": RigSection,
    "task": TaskSection,
    "patterns": PatternsSection,
}
_DRAFT = "http://json-schema.org/draft-07/schema#"
"""The one that editors know best."""
_HERE = "#/definitions/"


def file_schema(kind: str) -> JsonSchemaValue:
    top = _TOPS[kind]
    drivers = {name: device_schema(name) for name in driver_names()} if top is RigSection else {}
    references, schema = models_json_schema(
        [(model, "validation") for model in (top, *drivers.values())],
        ref_template=_HERE + "{model}",
        schema_generator=_AsWritten,
    )
    definitions = schema["$defs"]
    root = definitions.pop(_name(references[top, "validation"]))
    if drivers:
        sections = {name: references[model, "validation"] for name, model in drivers.items()}
        root["properties"]["devices"]["additionalProperties"] = _device(sections, definitions)
    return {"$schema": _DRAFT, **root, "definitions": definitions}


def _name(reference: JsonSchemaValue) -> str:
    return str(reference["$ref"]).removeprefix(_HERE)


def _device(sections: dict[str, JsonSchemaValue], definitions: JsonSchemaValue) -> JsonSchemaValue:
    """Its `driver`, or that of its `profile`, decides its keys."""
    shipped = {name: read_profile(path)[1].driver for name, path in shipped_profiles().items()}
    profile = {
        "description": "A known instrument, or the path of a file, whose keys it takes.",
        "anyOf": [{"enum": [*shipped]}, {"type": "string", "pattern": r"/|\.ya?ml$"}],
    }
    by_driver, by_profile, profiled = [], [], []
    for driver, section in sections.items():
        keys = definitions[_name(section)]
        definitions[name := f"{driver}_with_profile"] = _over_profile(keys, profile, definitions)
        profiled.append(reference := {"$ref": _HERE + name})
        by_driver.append({"if": _having("driver", [driver]), "then": section})
        if names := [name for name in shipped if shipped[name] == driver]:
            needed = {"required": [key for key in keys["required"] if key != "driver"]}
            by_profile.append(
                {"if": _having("profile", names), "then": {"allOf": [reference, needed]}}
            )
    return {
        "type": "object",
        "properties": {"driver": {"enum": [*sections]}, "profile": profile},
        "if": {"required": ["profile"]},
        "then": {
            "if": _having("profile", [*shipped]),
            "then": {"allOf": by_profile},
            "else": {"anyOf": profiled},
        },
        "else": {"required": ["driver"], "allOf": by_driver},
    }


def _having(key: str, words: list[str]) -> JsonSchemaValue:
    return {"required": [key], "properties": {key: {"enum": words}}}


def _over_profile(
    device: JsonSchemaValue, profile: JsonSchemaValue, definitions: JsonSchemaValue
) -> JsonSchemaValue:
    """Any key may come from the profile, and a quantity or control may be only its name there."""

    def optional(keys: JsonSchemaValue, more: JsonSchemaValue) -> JsonSchemaValue:
        properties = keys["properties"] | more
        return {"type": "object", "properties": properties, "additionalProperties": False}

    origin = {"from": {"type": "string", "description": "Its name in the profile."}}
    more = {"profile": profile}
    for key in ("observe", "act"):
        entries = device["properties"][key]
        own = optional(definitions[_name(entries["additionalProperties"])], origin)
        more[key] = entries | {"additionalProperties": own | {"type": ["object", "string", "null"]}}
    return optional(device, more)


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return dict(TEXT)

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"enum": [True, False, "true", "false", "yes", "no", "on", "off"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """A key may be left out, but not left empty. Its default is not in the form written."""
        inner: Any = schema["schema"]
        return self.generate_inner(inner["schema"] if inner["type"] == "nullable" else inner)

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        items = (written := super().tuple_schema(schema)).pop("prefixItems", None)
        return written | {"items": items} if items else written

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        names = self.generate_inner(schema.get("keys_schema", core_schema.any_schema()))
        values = self.generate_inner(schema.get("values_schema", core_schema.any_schema()))
        entries = {"type": "object", "additionalProperties": values}
        return entries | {"propertyNames": names} if "pattern" in names else entries

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written, model = super().model_schema(schema), schema["cls"]
        for remark in ("title", "description"):  # those of the class are for programmers
            written.pop(remark, None)
        described = {k: v for each in reversed(model.__mro__) for k, v in _docstrings(each).items()}
        for name, field in model.model_fields.items():
            key = written["properties"][field.alias or name]
            if "$ref" in key:  # beside which this draft ignores all else
                key["allOf"] = [{"$ref": key.pop("$ref")}]
            if name in described:
                key.setdefault("description", described[name])
        return written


@cache
def _docstrings(model: type) -> dict[str, str]:
    found = {}
    if issubclass(model, Section):
        with suppress(OSError):  # a plug-in may come without its source
            (tree,) = ast.parse(textwrap.dedent(inspect.getsource(model))).body
            for pair in pairwise(ast.iter_child_nodes(tree)):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = " ".join(text.split())
    return found
