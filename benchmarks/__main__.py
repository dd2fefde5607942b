"""`python -m benchmarks [NAME...]` prints a Markdown table for each benchmark."""

import pkgutil
import sys
from importlib import import_module

from threadpoolctl import threadpool_limits

import benchmarks
from benchmarks.timing import Figure, Skipped


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def row(figure: Figure) -> str:
    peer = ratio = ""
    if figure.theirs is not None:
        peer = f"{figure.peer}: {number(figure.theirs)} {figure.unit}"
        ratio = f"{number(figure.theirs / figure.ours)}×"
        if figure.target:
            missed = figure.theirs / figure.ours < figure.target
            ratio += f" (target {figure.target:g}×{', missed' if missed else ''})"
    return f"| {figure.task} | {number(figure.ours)} {figure.unit} | {peer} | {ratio} | {figure.remark} |"


def main() -> None:
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name != "__main__"]
    for name in sys.argv[1:] or found:
        measure = getattr(import_module(f"benchmarks.{name}"), "measure", None)
        if measure is None:
            continue
        print(f"\n### {name}\n\n| task | ocplab | peer | ratio | remark |\n|---|---|---|---|---|")
        try:
            with threadpool_limits(1):
                for figure in measure():
                    print(row(figure), flush=True)
        except Skipped as reason:
            print(f"\nSkipped: {reason}")


if __name__ == "__main__":
    main()
