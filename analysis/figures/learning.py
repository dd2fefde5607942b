"""The course of training."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from analysis.figures.style import GREY, canvas, legend, numbers, series, where, write
from ocp_models.report import Table


def learning_curve(table: Table) -> Figure:
    figure, axes = canvas(height=3.2, x="Training step", y="Error")
    curves = {"error": "training", "validation_error": "validation"}
    curves = {name: label for name, label in curves.items() if name in table.columns}
    steps, lines = numbers(table, "step"), []
    for number, name in enumerate(curves):
        lines += axes.plot(steps, numbers(table, name), markevery=max(1, len(table) // 20), **series(number))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if len(lines) > 1:
        legend(figure, lines, list(curves.values()))
    return figure


def speech_errors(table: Table) -> Figure:
    """The exposure's passes follow the lexicon's on one axis."""
    figure, axes = canvas(x="Passes", y="Share of errors")
    phases, start = list(dict.fromkeys(table["phase"])), 0.0
    restrictions = list(dict.fromkeys(table["restriction"]))
    lines = {}
    for phase in phases:
        rows = where(table, "phase", phase)
        for name in dict.fromkeys(rows["restriction"]):
            course = where(rows, "restriction", name)
            shares = numbers(course, "kept" if name == "unrestricted" else "obeyed")
            style = series(restrictions.index(name))
            (lines[name.replace("_", "-")],) = axes.plot(start + numbers(course, "pass"), shares, **style)
        if start:
            axes.axvline(start, color=GREY, linewidth=0.8, linestyle="--")
        write(axes, start, 0.04, f"  {phase}", ha="left", color=GREY, transform=axes.get_xaxis_transform())
        start += np.nanmax(numbers(rows, "pass"))
    axes.set_ylim(0, 1.03)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend(figure, list(lines.values()), list(lines))
    return figure
