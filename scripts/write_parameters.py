"""Prints docs/parameters.md: `python scripts/write_parameters.py > docs/parameters.md`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from inspect import getdoc

from workers.parameters import Parameter, parameters_of
from workers.registry import all_kinds


def table(parameters: Iterable[Parameter]) -> Iterator[str]:
    yield "| parameter | takes | default | meaning |\n|---|---|---|---|"
    for p in parameters:
        takes = f"a `{p.dataset}` dataset" if p.dataset else ", ".join(f"`{c}`" for c in p.choices) or p.type
        default = "required" if p.required else "" if p.default is None else f"`{json.dumps(p.default)}`"
        meaning = p.description.replace("|", "\\|")
        yield f"| `{p.name}` | {f'{takes} {p.bounds}'.strip()} | {default} | {meaning} |"
    yield ""


def page() -> Iterator[str]:
    yield "# Parameters\n"
    yield "Generated from the kinds' parameter models by `scripts/write_parameters.py`.\n"
    kinds = {kind: parameters_of(kind.params) for kind in all_kinds()}
    uses = Counter(repr(p) for parameters in kinds.values() for p in parameters)
    shared = {repr(p): p for parameters in kinds.values() for p in parameters if uses[repr(p)] > 2}
    for kind, parameters in kinds.items():
        yield f"## {kind.name}\n\n{getdoc(kind)}\n"
        if own := [p for p in parameters if repr(p) not in shared]:
            yield from table(own)
        if others := [f"`{p.name}`" for p in parameters if repr(p) in shared]:
            yield f"It takes these [shared parameters](#shared-parameters): {', '.join(others)}.\n"
    yield "## Shared parameters\n"
    yield from table(shared.values())


if __name__ == "__main__":
    print("\n".join(page()), end="")
