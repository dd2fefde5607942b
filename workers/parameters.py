"""A kind's parameters, described for those who build options, forms and references from them."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

_SIGNS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    type: str
    """As JSON Schema names it: string, integer, number, boolean, array or object."""
    item_type: str | None
    """The type of an array's items, or of an object's values."""
    required: bool
    default: Any
    choices: tuple[Any, ...]
    bounds: str
    """Such as "≥ 1, ≤ 200"."""
    dataset: str | None
    """The kind of dataset that it names."""

    def parse(self, text: str) -> Any:
        """A value, or one item of an array or value of an object, as a person types it.

        Text that doesn't parse is left as it is, for the parameter model to refuse.
        """
        wanted = self.item_type or self.type
        with suppress(ValueError):
            if wanted == "object":
                return json.loads(text)
            if wanted in ("integer", "number"):
                number = json.loads(text, parse_constant=str)
                return (
                    int(number)
                    if wanted == "integer" and isinstance(number, float) and number.is_integer()
                    else number
                )
        return text


def parameters_of(model: type[BaseModel]) -> tuple[Parameter, ...]:
    """Required ones first, then the other datasets, then the rest."""
    schema = model.model_json_schema()

    def resolved(part: dict[str, Any]) -> dict[str, Any]:
        inner: dict[str, Any] = part.get("anyOf", [{}])[0]
        part = inner | part
        return {**schema["$defs"][part["$ref"].rpartition("/")[2]], **part} if "$ref" in part else part

    found = []
    for name, declared in schema["properties"].items():
        field = resolved(declared)
        item = field.get("items") or field.get("additionalProperties")
        item = resolved(item) if isinstance(item, dict) else {}
        found.append(
            Parameter(
                name=name,
                description=field.get("description", ""),
                type=field.get("type", "string"),
                item_type=item.get("type"),
                required=name in schema.get("required", ()),
                default=field.get("default"),
                choices=tuple(field.get("enum", item.get("enum", ()))),
                bounds=", ".join(
                    f"{sign} {field[key]:,.16g}" for key, sign in _SIGNS.items() if key in field
                ),
                dataset=field.get("x-dataset"),
            )
        )
    return tuple(sorted(found, key=lambda parameter: (not parameter.required, not parameter.dataset)))
