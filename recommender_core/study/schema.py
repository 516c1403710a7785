"""A JSON Schema of study.toml, made from the classes that validate it, for editors to read."""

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
from recommender_core.experiment.screens.registry import screen_types
from recommender_core.files.layout import SCHEMA_FILE
from recommender_core.files.names import OneOrMore
from recommender_core.models.recommenders.registry import SETTINGS
from recommender_core.study.settings_file.sections import (
    BlockEntry,
    RecommenderEntry,
    StepEntry,
    StudyFile,
)

Schema = dict[str, Any]
_LINE = f"#:schema ../../{SCHEMA_FILE}\n"
_BY_LEVEL = {
    "description": "A value for each level of the factor that `by` names.",
    "type": "object",
    "properties": {BY: {"type": "string"}},
    "required": [BY],
}


def write_schema(project: Path) -> Path:
    text = json.dumps(study_schema(), indent=1, ensure_ascii=False)
    (project / SCHEMA_FILE).write_text(f"{text}\n", "utf-8", newline="\n")
    return project / SCHEMA_FILE


def _is_in_project(folder: Path) -> bool:
    return folder.resolve().parent.name == "studies"


def with_schema_line(settings: str, folder: Path) -> str:
    """The text of a study.toml, with the line that points editors to the project's schema."""
    has_line = settings.startswith("#:schema")
    return _LINE + settings if _is_in_project(folder) and not has_line else settings


def write_schema_for(folder: Path) -> None:
    """Where that line of a study points, unless the project has a schema already."""
    project = folder.resolve().parent.parent
    if _is_in_project(folder) and not (project / SCHEMA_FILE).exists():
        write_schema(project)


def study_schema() -> Schema:
    shared: dict[str, Schema] = {"ByLevel": _BY_LEVEL}
    schema = _schema_of(StudyFile, shared)
    steps = []
    for name, screen in screen_types().items():
        own: dict[str, Schema] = {}
        settings = _by_level(_schema_of(screen.settings_model, own, "step."))
        shared |= {key: _by_level(inner) for key, inner in own.items()}
        steps.append(_variant(_schema_of(StepEntry, shared), name, settings, screen))
    shared["Step"] = {"anyOf": steps}
    block = _schema_of(BlockEntry, shared)
    block["properties"]["steps"]["items"] = _reference("Step")
    schema["properties"]["steps"]["items"] = {"anyOf": [_reference("Step"), block]}

    entry = _schema_of(RecommenderEntry, shared)
    built_in = [
        _variant(entry, name, _schema_of(model, shared)) for name, model in SETTINGS.items()
    ]
    of_plugin = {"type": {"type": "string", "pattern": r"^plugins/.+\.py:\w+$"}}
    plugin = entry | {"properties": entry["properties"] | of_plugin, "additionalProperties": True}
    shared["RecommenderEntry"] = {"anyOf": [*built_in, plugin]}

    factor = shared["Factor"]
    shared["Factor"] = {"anyOf": [factor["properties"]["levels"] | {"type": "array"}, factor]}
    head = {"$schema": GenerateJsonSchema.schema_dialect, "title": "recstudy's study.toml"}
    return head | schema | {"$defs": dict(sorted(shared.items()))}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _schema_of(model: type[BaseModel], shared: dict[str, Schema], prefix: str = "") -> Schema:
    """The schemas of its parts go to `shared`."""
    template = f"#/$defs/{prefix}{{model}}"
    schema = model.model_json_schema(ref_template=template, schema_generator=_ForToml)
    shared |= {prefix + name: part for name, part in schema.pop("$defs", {}).items()}
    return schema


def _variant(entry: Schema, name: str, settings: Schema, screen: type | None = None) -> Schema:
    """An entry of one `type`, with that type's own settings."""
    of_type = {"const": name}
    if screen:
        of_type["description"] = (inspect.getmodule(screen).__doc__ or "").partition("\n")[0]
    return {
        "type": "object",
        "properties": entry["properties"] | {"type": of_type} | settings["properties"],
        "required": ["type", *settings.get("required", ())],
        "additionalProperties": False,
    }


def _by_level(schema: Schema) -> Schema:
    """Any value within a step's settings may be given by level."""

    def either(inner: Schema) -> Schema:
        notes = {key: inner[key] for key in ("description", "default") if key in inner}
        plain = _by_level({key: value for key, value in inner.items() if key not in notes})
        return notes | {"anyOf": [*plain.get("anyOf", [plain]), _reference("ByLevel")]}

    changed = dict(schema)
    for key in schema.keys() & {"properties", "patternProperties"}:
        changed[key] = {name: either(inner) for name, inner in schema[key].items()}
    if "items" in schema:
        changed["items"] = either(schema["items"])
    if "anyOf" in schema:
        changed["anyOf"] = [_by_level(inner) for inner in schema["anyOf"]]
    return changed


class _ForToml(GenerateJsonSchema):
    """TOML has no null, and a single name may stand for a list."""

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
        notes = _notes_on_fields(schema["cls"])
        for name, field in found["properties"].items():
            if field.get("default") in (None, {}, []) or isinstance(field["default"], dict):
                field.pop("default", None)
            # Behind a validator, pydantic words a list's limits as a text's.
            for end in ("min", "max") if "items" in field else ():
                if f"{end}Length" in field:
                    field[f"{end}Items"] = field.pop(f"{end}Length")
            if name in notes:
                field["description"] = notes[name]
        return found


@cache
def _notes_on_fields(model: type[BaseModel]) -> dict[str, str]:
    """The string under each field. Pydantic could read them, but would slow every start."""
    notes = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        source: Any = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0]
        for pair in itertools.pairwise(source.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(note))):
                    notes[name] = " ".join(note.split())
    return notes
