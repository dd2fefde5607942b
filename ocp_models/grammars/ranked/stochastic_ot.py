"""Stochastic OT (Boersma & Hayes 2001): constraints are ranked by their values plus Gaussian noise."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from ocp_models.arrays import Bools, Floats, Ints
from ocp_models.data.prior import Prior
from ocp_models.data.ranking import Ranking
from ocp_models.data.tableaux import Tableaux
from ocp_models.grammars.climbing import climb
from ocp_models.grammars.interface import (
    Fitting,
    NoisyGrammar,
    Prediction,
    Problem,
    check_size,
    refuse_unused,
)
from ocp_models.grammars.online.draws import SAMPLES, SAMPLING_ERROR, sample_winners
from ocp_models.grammars.online.gla import Rule, learn
from ocp_models.grammars.pooling import Sample, pooled
from ocp_models.grammars.ranked.bounding import contenders, dominations, excess, lookalikes, settled_strata
from ocp_models.grammars.ranked.quadrature import Likelihood, probabilities
from ocp_models.grammars.ranked.survivors import MOST_STATES, survivor_graph
from ocp_models.progress import Progress, silent, stage
from ocp_models.report import Report
from ocp_models.settings.grammars import StochasticOTSettings

FAR = 10.0
"""Constraints this many noise deviations apart swap once in 10¹² evaluations."""
TOO_LARGE = f"Some tableaux have over {MOST_STATES:,} sets of surviving candidates"


@dataclass(frozen=True, eq=False)
class StochasticOT(NoisyGrammar[StochasticOTSettings]):
    name = "stochastic_ot"
    title = "Stochastic OT"
    settings = StochasticOTSettings
    strict = True

    @classmethod
    def fit(
        cls,
        settings: StochasticOTSettings,
        tableaux: Tableaux,
        *,
        prior: Prior | None = None,
        ranking: Ranking | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> Self:
        refuse_unused(cls.title, prior=prior)
        check_size(cls.name, tableaux)
        pool = pooled(tableaux, ordinal=True)
        sample = Sample.of(tableaux, pool, contenders(pool))
        dominates = dominations(ranking, tableaux)
        fixed = np.argwhere(dominates)
        fixed = fixed[np.argsort(dominates.sum(axis=0)[fixed[:, 1]], kind="stable")]
        graph = survivor_graph(pool, stage(progress, 0, 0.1))
        exact = not graph.too_large[sample.totals > 0].any()
        likelihood = Likelihood(sample, graph) if exact else None
        scales = _scales(sample)

        learning = stage(progress, 0.1, 0.9)
        if settings.learner == "likelihood" and likelihood:
            points, converged = _maximum(likelihood, fixed, settings, seed, learning)
            active = np.concatenate([np.zeros(0, dtype=int), *scales])
            idle = ~np.isin(np.arange(len(points)), [*active, *fixed.ravel()])
            points = np.where(idle, 0.0, points - (0.0 if idle.all() else points[~idle].mean()))
            values, report = settings.initial + settings.noise * points, Report()
        else:
            start = _honour(np.full(len(pool.constraints), settings.initial), fixed, settings.margin)
            rule = Rule(strict=True, magri=settings.update == "magri", fixed=fixed, margin=settings.margin)
            values, converged, report = learn(sample, start, rule, settings, seed, learning)
            if settings.learner == "likelihood":
                said = f"{TOO_LARGE}, too many for an exact likelihood, so the GLA learned the values."
                report = replace(report, headline=said, notes={**report.notes, "learner": said})

        problems = lookalikes(sample)
        if likelihood:
            loose = _loose(likelihood, values / settings.noise, scales, dominates, stage(progress, 0.9, 1))
            detail = (
                "The likelihood is as high or higher with these ranked infinitely far from the others. "
                "Their order may matter, but the distances shown are merely large enough."
            )
            names = tuple(pool.constraints[k] for k in loose)
            problems = (Problem("diverging", names, detail), *problems) if names else problems
        # Adding a constant to all the values on one scale changes nothing.
        parameters = min(sum(len(scale) - 1 for scale in scales), sample.degrees_of_freedom)
        fitting = Fitting(converged, parameters, problems, report=report)
        return cls(tableaux.constraints, values, settings.noise, fitting=fitting)

    def predict(self, tableaux: Tableaux, progress: Progress = silent) -> Prediction:
        pool = pooled(tableaux, self.constraints, ordinal=True)
        graph, points = survivor_graph(pool, stage(progress, 0, 0.3)), self.values / self.noise
        with np.errstate(divide="ignore"):
            logs = np.log(probabilities(pool, graph, points, stage(progress, 0.3, 0.6)))
        sampled = graph.too_large[pool.contest_of_candidate]
        if not sampled.any():
            return Prediction(pool.log_candidates(logs), sampled)
        draws = np.random.default_rng(0).normal(points, size=(SAMPLES, len(points)))
        sample_winners(pool, np.flatnonzero(graph.too_large), draws, logs, stage(progress, 0.6, 1))
        method = f"{TOO_LARGE}, so their probabilities are sampled from {SAMPLES:,} rankings."
        return Prediction(pool.log_candidates(logs), sampled, SAMPLING_ERROR, method)

    def impossible(self, tableaux: Tableaux) -> Bools:
        pool = pooled(tableaux, self.constraints, ordinal=True)
        return ~pool.candidates_with(contenders(pool))


def _honour(values: Floats, fixed: Ints, margin: float) -> Floats:
    for higher, lower in fixed:
        values[lower] = min(values[lower], values[higher] - margin)
    return values


def _maximum(
    likelihood: Likelihood, fixed: Ints, settings: StochasticOTSettings, seed: int, progress: Progress
) -> tuple[Floats, bool]:
    """The best of several local maxima, in units of the noise."""
    heights, contested = settled_strata(likelihood.sample)
    random, margin = np.random.default_rng(seed), settings.margin / settings.noise
    identity = np.eye(len(heights))
    gaps = (identity[fixed[:, 0]] - identity[fixed[:, 1]], margin) if len(fixed) else None
    if gaps:  # The strata may be at odds with the fixed rankings.
        heights, contested = np.zeros_like(heights), contested | (heights >= 0)
    frequency = float(likelihood.sample.totals.sum())
    starts = settings.starts if contested.any() else 1
    best = (np.zeros(len(heights)), -np.inf, False)
    for done in range(starts):
        start = FAR * heights + (random.normal(size=len(heights)) * contested if done else 0.0)
        part = stage(progress, done / starts, (done + 1) / starts)
        found = climb(likelihood, _honour(start, fixed, margin), frequency, part, gaps=gaps)
        if found[1] > best[1] + 1e-5 * min(1.0, frequency):
            best = found
    return _honour(best[0], fixed, margin), best[2]


def _scales(sample: Sample) -> list[Ints]:
    """The groups of constraints whose values are comparable, because observed contests link them."""
    pool = sample.pool
    active = (np.maximum.reduceat(excess(pool, sample.rivals), pool.starts[:-1]) > 0).astype(float)
    _, group = connected_components(active.T @ active, directed=False)
    return [np.flatnonzero(group == label) for label in np.unique(group[active.any(axis=0)])]


def _loose(
    likelihood: Likelihood, points: Floats, scales: list[Ints], dominates: Bools, progress: Progress
) -> list[int]:
    """The constraints that can go infinitely far from the main group of their scale, at no cost."""
    fitted = likelihood.value(points)
    enough = fitted - 1e-4 * min(1.0, likelihood.sample.totals.sum()) - 1e-8 * abs(fitted)
    loose = []
    for done, scale in enumerate(scales):
        order = scale[np.argsort(-points[scale], kind="stable")]
        cuts, moved = [], points.copy()
        for cut in range(1, len(order)):
            progress((done + cut / len(order)) / len(scales))
            moved[order[cut - 1]] += 2 * FAR
            if not dominates[np.ix_(order[cut:], order[:cut])].any() and likelihood.value(moved) >= enough:
                cuts.append(cut)
        main = max(np.split(order, cuts), key=len)
        loose += [k for k in order.tolist() if len(main) == 1 or k not in main]
    return loose
