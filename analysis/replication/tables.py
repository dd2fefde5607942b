"""The tables of docs/replication.md, in Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from analysis.replication import claims
from analysis.replication.measures import (
    Measure,
    Trials,
    class_correlations,
    count_seeds,
    metric,
    only_ocp,
    per_trial,
    significant,
)
from ocp_models.arrays import Floats
from ocp_models.report import Report

_Measuring = Callable[[Trials], Measure]


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def table_1(seven: Report) -> str:
    """`seven` is the co-occurrence report for the seven classes."""
    ours = {
        frozenset((row["first"], row["second"])): row["oe"]
        for row in seven.tables["oe"].rows()
        if row["distance"] == "adjacent"
    }
    names, rows = list(claims.TABLE_1), []
    for index, (first, values) in enumerate(claims.TABLE_1.items()):
        pairs = zip(names[index:], values, strict=True)
        cells = [f"{ours[frozenset((first, second))]:.2f} / {paper:.2f}" for second, paper in pairs]
        rows.append([first, *[""] * index, *cells])
    return markdown(["ours / paper", *names], rows)


def table_2(reports: Mapping[str, Report]) -> str:
    totals = [{row["position"]: row for row in r.tables["exception_totals"].rows()} for r in reports.values()]
    rows = [["roots", f"{claims.ROOTS:,}", *(f"{report.metrics['forms']:,}" for report in reports.values())]]
    for position, (patterns, roots) in claims.TABLE_2.items():
        cells = [f"{total[position]['patterns']} in {total[position]['roots']}" for total in totals]
        rows.append([f"{position}: patterns, in roots", f"{patterns} in {roots}", *cells])
    return markdown(["", "paper", *reports], rows)


def quantities(chosen: Iterable[claims.Claim], given: Trials, bundled: Trials) -> str:
    rows = []
    for claim in chosen:
        ours, check = (metric(trials, claim.metric, claim.is_share) for trials in (given, bundled))
        rows.append(
            [claim.text, claim.paper, ours.interval, ours.spread, ours.share_from(claim.low), check.interval]
        )
    header = ["", "paper", "ours", "95% of single runs", "runs that reach the paper's least", "bundled list"]
    return markdown(header, rows)


def _compared(rows: Iterable[tuple[str, str, _Measuring]], given: Trials, bundled: Trials) -> str:
    return markdown(
        ["", "paper", "ours", "bundled list"],
        ([text, paper, measure(given).interval, measure(bundled).interval] for text, paper, measure in rows),
    )


def _metric(name: str, is_share: bool = False) -> _Measuring:
    return lambda trials: metric(trials, name, is_share)


def _share(value: Callable[[Report], float]) -> _Measuring:
    return lambda trials: per_trial(trials, value, is_share=True)


def _seeds(holds: Callable[[Report], bool]) -> _Measuring:
    return lambda trials: count_seeds(trials, holds)


def _above(higher: str, lower: str) -> _Measuring:
    def holds(trial: Report) -> bool:
        medians = {row["group"]: row["median"] for row in trial.tables["distributions"].rows()}
        return bool(medians[higher] > medians[lower])

    return _seeds(holds)


def distributions(given: Trials, bundled: Trials) -> str:
    rows = [
        (claims.FAITHFULNESS.text, "about half", _metric(claims.FAITHFULNESS.metric, True)),
        ("Mean score of attested roots", "", _metric("mean_score_attested")),
        ("Mean score of all possible roots", "", _metric("mean_score_all")),
        ("Mean score of novel OCP-obeying roots", "", _metric("mean_score_obeying")),
        ("Mean score of novel OCP-violating roots", "", _metric("mean_score_violating")),
        ("Seeds whose median is higher for attested than for all", "1 of 1", _above("attested", "all")),
        (
            "Seeds whose median is higher for obeying than for violating",
            "1 of 1",
            _above("obeying", "violating"),
        ),
    ]
    return _compared(rows, given, bundled)


def significance(given: Trials, bundled: Trials) -> str:
    rows: list[tuple[str, str, _Measuring]] = [
        ("Experiment 1: OCP at p < 0.001", "3 of 3", lambda t: significant(t, 1, "ocp", 0.001)),
        ("Experiment 1: OCP and nothing else at p < 0.001", "3 of 3", lambda t: only_ocp(t, 1, 0.001)),
        ("Experiment 1: OCP and nothing else at p < 0.05", "3 of 3", lambda t: only_ocp(t, 1, 0.05)),
        (
            "Experiment 1: variance explained by expected probability",
            "not significant",
            _metric("probability_r2"),
        ),
        ("Experiment 1: variance explained by density", "not significant", _metric("density_r2")),
        ("Experiment 2: OCP at p < 0.001", "3 of 3", lambda t: significant(t, 2, "ocp", 0.001)),
        ("Experiment 2: OCP at p < 0.05", "3 of 3", lambda t: significant(t, 2, "ocp", 0.05)),
        ("Experiment 2: OCP and nothing else at p < 0.05", "3 of 3", lambda t: only_ocp(t, 2, 0.05)),
        (
            "Experiment 2: variance explained by expected probability",
            "not significant",
            _metric("matched_probability_r2"),
        ),
        ("Experiment 2: variance explained by density", "not significant", _metric("matched_density_r2")),
        ("Experiment 3: similarity at p < 0.05", "2 of 3", lambda t: significant(t, 3, "similarity", 0.05)),
    ]
    return _compared(rows, given, bundled)


def hidden_units(given: Trials, bundled: Trials) -> str:
    def best(trial: Report, axis: int) -> Floats:
        return np.asarray(np.fmax.reduce(class_correlations(trial)[:-1], axis=axis))

    rows = [
        (
            "Seeds whose output has r > 0 with all six constraints",
            "3 of 3",
            _seeds(lambda trial: bool((class_correlations(trial)[-1] > 0).all())),
        ),
        (
            "Seeds in which all six constraints have a unit with r > 0.1",
            "1 of 1",
            _seeds(lambda trial: bool((best(trial, 0) > 0.1).all())),
        ),
        ("Units with r > 0.1 for some constraint", "5 of 5", _share(lambda t: (best(t, 1) > 0.1).mean())),
        ("Units with r > 0.5 for some constraint", "1 of 5", _share(lambda t: (best(t, 1) > 0.5).mean())),
        ("Roots on which a tree agrees with its unit", "", _metric("tree_fidelity", True)),
        ("The pharyngeal unit favours two adjacent pharyngeals", "no", _metric("favours_pharyngeals", True)),
        ("It favours /q/ beside a pharyngeal", "in some positions", _metric("favours_q", True)),
    ]
    return _compared(rows, given, bundled)


def sweep(by_hidden: Mapping[int, Trials]) -> str:
    columns: dict[str, _Measuring] = {
        "experiment 1": _metric("ocp_r2"),
        "experiment 2": _metric("matched_ocp_r2"),
        "experiment 3": _metric("similarity_r2"),
        "experiment 1: OCP alone at p < 0.001": lambda trials: only_ocp(trials, 1, 0.001),
        "best unit's r with OCP-pharyngeal": _metric("best_term_r_pharyngeal"),
    }
    return markdown(
        ["hidden units", *columns],
        ([hidden, *(measure(t).interval for measure in columns.values())] for hidden, t in by_hidden.items()),
    )


def geminates(conditions: Mapping[str, Trials]) -> str:
    rows: dict[str, _Measuring] = {
        "AUC: final geminates (XYY) over other final homorganic pairs": _metric("geminate_auc"),
        "AUC: final over initial geminates (XXY)": _metric("geminate_auc_earlier"),
        "AUC: final geminates over roots with no adjacent homorganic pair": _metric("geminate_auc_control"),
        "Experiment 1: OCP at p < 0.05": lambda trials: significant(trials, 1, "ocp", 0.05),
        "Experiment 1: variance explained by OCP": _metric("ocp_r2"),
        "The same on whole-form scores (interval over seeds only)": _metric("ocp_r2_whole", True),
        "Experiment 1: by expected probability": _metric("probability_r2"),
        "Experiment 1: by density": _metric("density_r2"),
        "Experiment 2: OCP at p < 0.05": lambda trials: significant(trials, 2, "ocp", 0.05),
        "Experiment 2: variance explained by OCP": _metric("matched_ocp_r2"),
        "Experiment 3: variance explained by similarity": _metric("similarity_r2"),
    }
    return markdown(
        ["", *conditions],
        ([text, *(measure(t).interval for t in conditions.values())] for text, measure in rows.items()),
    )
