"""Means and intervals of the metrics at each point of a sweep."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from analysis.leading import by_interest, sweep_headline
from ocp_models.report import Report, Table


class Outcome(NamedTuple):
    """One trial: the values of the swept parameters, and what it measured."""

    swept: Mapping[str, Any]
    metrics: Mapping[str, float | None]


class Estimate(NamedTuple):
    n: int
    mean: float | None = None
    sd: float | None = None
    low: float | None = None
    high: float | None = None


def estimate(values: Sequence[float]) -> Estimate:
    """The mean with its 95% Student interval, as far as the number of values allows."""
    n = len(values)
    if n < 2:
        return Estimate(n, *values)
    mean, sd = float(np.mean(values)), float(np.std(values, ddof=1))
    margin = float(stdtrit(n - 1, 0.975)) * sd / n**0.5
    return Estimate(n, mean, sd, mean - margin, mean + margin)


def summarise_sweep(outcomes: Sequence[Outcome]) -> Report:
    """A row for each point and metric, over the trials in which that metric has a value."""
    points: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        points[json.dumps(outcome.swept)].append(outcome)
    rows = [
        (
            *(json.dumps(v, ensure_ascii=False) if isinstance(v, list | dict) else v for v in swept.values()),
            metric,
            *estimate([value for _, metrics in point if (value := metrics.get(metric)) is not None]),
        )
        for point in points.values()
        for swept in [point[0].swept]
        for metric in by_interest(name for _, metrics in point for name in metrics)
    ]
    swept_names = list(outcomes[0].swept) if outcomes else []
    summary = Table.from_rows([*swept_names, "metric", *Estimate._fields], rows)
    return Report(
        headline=sweep_headline(summary),
        tables={"summary": summary},
        notes={
            "summary": "low and high bound a 95% interval for the mean over seeds, which needs two trials."
        },
    )
