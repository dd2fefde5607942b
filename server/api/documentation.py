"""The parts of the OpenAPI document that flask-openapi3 can't derive from the views."""

from copy import deepcopy
from typing import Any

from pydantic.json_schema import models_json_schema

from server.api.shapes import PREFIX
from server.operations.datasets import Upload
from workers.registry import all_kinds

SECURITY: dict[str, Any] = {"token": {"type": "http", "scheme": "bearer"}}

_SCHEMAS = "#/components/schemas/"
_PROBLEM = {
    "description": "`detail` names the cause and the fix.",
    "content": {"application/problem+json": {"schema": {"$ref": f"{_SCHEMAS}Problem"}}},
}
_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A request that is repeated with the same key gives the job that it first made.",
    "schema": {"type": "string", "maxLength": 200},
}


def complete(derived: dict[str, Any]) -> dict[str, Any]:
    document = deepcopy(derived)
    for route in document["paths"].values():
        for operation in route.values():
            operation["responses"] |= {"422": _PROBLEM, "default": _PROBLEM}
    document["paths"][f"{PREFIX}/datasets"]["post"]["requestBody"] = _upload()
    document["paths"][f"{PREFIX}/jobs"]["post"]["parameters"] = [_KEY]
    schemas = document["components"]["schemas"]
    references, definitions = models_json_schema(
        [(kind.params, "validation") for kind in all_kinds()], ref_template=f"{_SCHEMAS}{{model}}"
    )
    schemas |= definitions["$defs"]
    # A swept parameter may be missing from `params`, so any object is allowed too.
    choices = [references[kind.params, "validation"] | {"title": kind.name} for kind in all_kinds()]
    schemas["JobRequest"]["properties"]["params"]["anyOf"] = [*choices, {"type": "object"}]
    return document


def _upload() -> dict[str, Any]:
    # The view reads this form itself: flask-openapi3 parses fields as JSON, and 2024 is a good name.
    schema = Upload.model_json_schema()
    file = {"type": "string", "format": "binary"}
    schema["properties"] |= {
        "file": file,
        "frequencies": file | {"description": "The PairDistribution that goes with a Praat grammar."},
    }
    return {
        "required": True,
        "content": {"multipart/form-data": {"schema": schema | {"required": ["file", "kind"]}}},
    }
