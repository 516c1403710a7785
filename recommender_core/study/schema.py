"""Make a JSON Schema of study.toml from the classes that validate it.

An editor that reads the schema can complete keys, and explain them while a researcher types.
"""

import ast
import inspect
import itertools
import json
import textwrap
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from recommender_core.experiment.plan.by_level import BY
from recommender_core.experiment.step_types import screen_types
from recommender_core.files.layout import SCHEMA_FILE
from recommender_core.files.settings import OneOrMore
from recommender_core.models.recommenders.registry import SETTINGS
from recommender_core.study.folders import project_of
from recommender_core.study.settings_file.sections import (
    BlockEntry,
    RecommenderEntry,
    StepEntry,
    StudyFile,
)

Schema = dict[str, Any]
_SCHEMA_LINE = f"#:schema ../../{SCHEMA_FILE}\n"
_BY_LEVEL = {
    "description": "A value for each level of the factor that `by` names.",
    "type": "object",
    "properties": {BY: {"type": "string"}},
    "required": [BY],
}


def write_schema(project: Path) -> Path:
    """Write the schema into the project's folder, and return its path."""
    text = json.dumps(study_schema(), indent=1, ensure_ascii=False)
    (project / SCHEMA_FILE).write_text(f"{text}\n", "utf-8", newline="\n")
    return project / SCHEMA_FILE


def with_schema_line(settings: str, folder: Path) -> str:
    """Return the text of a study.toml with the line that points editors to the project's schema."""
    if project_of(folder) is None or settings.startswith("#:schema"):
        return settings
    return _SCHEMA_LINE + settings


def write_schema_for(folder: Path) -> None:
    """Write the schema into the project that holds this study, unless it has one already."""
    project = project_of(folder)
    if project and not (project / SCHEMA_FILE).exists():
        write_schema(project)


def study_schema() -> Schema:
    """Return the JSON Schema of study.toml."""
    shared: dict[str, Schema] = {"ByLevel": _BY_LEVEL}
    schema = _schema_of(StudyFile, shared)
    shared["Step"] = _step_schema(shared)
    block = _schema_of(BlockEntry, shared)
    block["properties"]["steps"]["items"] = _reference("Step")
    schema["properties"]["steps"]["items"] = {"anyOf": [_reference("Step"), block]}
    shared["RecommenderEntry"] = _recommender_schema(shared)
    # A factor is either a table, or just the list of its levels.
    factor = shared["FactorEntry"]
    levels = factor["properties"]["levels"]
    labelled = {"name": levels["items"], "label": shared["MeasureEntry"]["properties"]["label"]}
    level = {"type": "object", "properties": labelled, "additionalProperties": False}
    levels["items"] = {"anyOf": [levels["items"], level | {"required": ["name"]}]}
    shared["FactorEntry"] = {"anyOf": [levels | {"type": "array"}, factor]}
    # Without quotation marks, a name with dots is a table within a table.
    shared["MeasureEntry"]["additionalProperties"] = _reference("MeasureEntry")
    head = {"$schema": GenerateJsonSchema.schema_dialect, "title": "recstudy's study.toml"}
    return head | schema | {"$defs": dict(sorted(shared.items()))}


def _step_schema(shared: dict[str, Schema]) -> Schema:
    """Return the schema of a step of any type, and add the schemas of its parts to `shared`."""
    entry = _schema_of(StepEntry, shared)
    steps = []
    for name, screen in screen_types().items():
        parts: dict[str, Schema] = {}
        settings = _allow_by_level(_schema_of(screen.settings_model, parts, "step."))
        shared |= {key: _allow_by_level(part) for key, part in parts.items()}
        steps.append(_entry_of_type(entry, name, settings, screen))
    return {"anyOf": steps}


def _recommender_schema(shared: dict[str, Schema]) -> Schema:
    """Return the schema of a recommender of any type, and add its parts' schemas to `shared`."""
    entry = _schema_of(RecommenderEntry, shared)
    built_in = [
        _entry_of_type(entry, name, _schema_of(model, shared)) for name, model in SETTINGS.items()
    ]
    plugin_type = {"type": {"type": "string", "pattern": r"^plugins/.+\.py:\w+$"}}
    plugin = entry | {"properties": entry["properties"] | plugin_type, "additionalProperties": True}
    return {"anyOf": [*built_in, plugin]}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _schema_of(model: type[BaseModel], shared: dict[str, Schema], prefix: str = "") -> Schema:
    """Return the schema of a settings class, and add the schemas of its parts to `shared`."""
    template = f"#/$defs/{prefix}{{model}}"
    schema = model.model_json_schema(ref_template=template, schema_generator=_ForToml)
    shared |= {prefix + name: part for name, part in schema.pop("$defs", {}).items()}
    return schema


def _entry_of_type(
    entry: Schema, name: str, settings: Schema, screen: type | None = None
) -> Schema:
    """Return the schema of an `entry` of the type `name`, with that type's own `settings`."""
    of_type = {"const": name}
    if screen:
        of_type["description"] = (inspect.getmodule(screen).__doc__ or "").partition("\n")[0]
    return {
        "type": "object",
        "properties": entry["properties"] | {"type": of_type} | settings["properties"],
        "required": ["type", *settings.get("required", ())],
        "additionalProperties": False,
    }


def _allow_by_level(schema: Schema) -> Schema:
    """Return the schema of a step's settings, changed so that any value may be given by level."""

    def plain_or_by_level(inner: Schema) -> Schema:
        notes = {key: inner[key] for key in ("description", "default") if key in inner}
        plain = _allow_by_level({key: value for key, value in inner.items() if key not in notes})
        return notes | {"anyOf": [*plain.get("anyOf", [plain]), _reference("ByLevel")]}

    changed = dict(schema)
    for key in schema.keys() & {"properties", "patternProperties"}:
        changed[key] = {name: plain_or_by_level(inner) for name, inner in schema[key].items()}
    if "items" in schema:
        changed["items"] = plain_or_by_level(schema["items"])
    if "anyOf" in schema:
        changed["anyOf"] = [_allow_by_level(inner) for inner in schema["anyOf"]]
    return changed


class _ForToml(GenerateJsonSchema):
    """_ForToml adapts pydantic's schemas: TOML has no null, and one name may stand for a list."""

    def nullable_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        if schema["function"]["function"] is not OneOrMore.func:
            return inner
        return inner | {"type": ["array", "string"]}

    def model_schema(self, schema: Any) -> Schema:
        found = super().model_schema(schema)
        found.pop("title", None)
        notes = _field_docstrings(schema["cls"])
        for name, field in found["properties"].items():
            if field.get("default") in (None, {}, []) or isinstance(field["default"], dict):
                field.pop("default", None)
            # Behind a validator, pydantic words a list's limits as a text's.
            for limit in ("min", "max"):
                if "items" in field and f"{limit}Length" in field:
                    field[f"{limit}Items"] = field.pop(f"{limit}Length")
            if name in notes:
                field["description"] = notes[name]
        return found


@cache
def _field_docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Return each field's docstring. Pydantic could read them, but would slow every start."""
    notes = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        source: Any = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0]
        for pair in itertools.pairwise(source.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(note))):
                    notes[name] = " ".join(note.split())
    return notes
