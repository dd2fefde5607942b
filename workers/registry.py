"""Finding job kinds by name."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

import workers.kinds
from ocp_models.errors import InputError
from workers.kind import Kind


@cache
def kind_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(workers.kinds.__path__))


def find_kind(name: str) -> Kind[Any]:
    if name not in kind_names():
        raise InputError(f"kind: there is no kind '{name}'. Choose from {', '.join(kind_names())}.")
    kind: Kind[Any] = import_module(f"workers.kinds.{name}").KIND
    return kind


def all_kinds() -> list[Kind[Any]]:
    return [find_kind(name) for name in kind_names()]
