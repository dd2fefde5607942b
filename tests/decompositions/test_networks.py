import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.decompositions import hebbian, hidden_units
from analysis.decompositions.unit_contests import NO_UNIT, UnitContests
from ocp_models.settings.syllabifier import SyllabifierSettings
from ocp_models.syllabifier.designs import FEATURES, generate
from ocp_models.syllabifier.task import Task
from ocp_models.syllabifier.training import fit
from tests.syllabifier.by_the_book import dense, lexicon_of, tasks


def some_contests(patterns, seed):
    """For each pattern a unit on, a unit off, and one unit against another."""
    random, rows = np.random.default_rng(seed), []
    for row in range(len(patterns)):
        first, second = random.choice(len(patterns.units), 2, replace=False)
        rows += [(row, first, NO_UNIT), (row, NO_UNIT, second), (row, first, second)]
    return UnitContests(*np.array(rows).T.copy())


def net_difference(network, contests):
    net = np.pad(network.net_input(contests.row), ((0, 0), (0, 1)))
    return net[np.arange(len(net)), contests.unit] - net[np.arange(len(net)), contests.rival]


def equation_3(network, contests):
    """Every pattern's term in every contest, from the full matrix of overlaps."""
    inputs, targets = dense(network.patterns)
    targets = np.pad(targets, ((0, 0), (0, 1)))
    votes = (targets[:, contests.unit] - targets[:, contests.rival]).T
    terms = network.learning_rate * votes * network.frequencies * (inputs @ inputs.T)[contests.row]
    own = terms[np.arange(len(terms)), contests.row]
    terms[np.arange(len(terms)), contests.row] = 0
    return own, terms


def assert_neighbours(network, contests, number):
    _, terms = equation_3(network, contests)
    named = contests.named(network)
    rows = hebbian.neighbours(network, contests, named, number).tables["neighbours"].rows()
    for contest, sizes in enumerate(terms):
        for term, sign in (("friends", 1), ("enemies", -1)):
            for size in sorted(sizes[sign * sizes > 0], key=abs, reverse=True)[:number]:
                row = next(rows)
                assert (row["input"], row["term"]) == (named.inputs[contest], term)
                assert abs(row["size"] - size) < 1e-12
                assert abs(sizes[network.patterns.names.index(row["neighbour"])] - size) < 1e-12
    assert next(rows, None) is None


@given(tasks(), st.integers(0, 99))
def test_the_hebbian_forces_are_equation_3_and_add_up_to_the_net_input(task, seed):
    network, contests = fit(SyllabifierSettings(), task), some_contests(task.patterns, seed)
    own, terms = equation_3(network, contests)
    expected = np.column_stack([own, terms.clip(min=0).sum(axis=1), terms.clip(max=0).sum(axis=1)])
    found = hebbian.forces(network, contests)
    np.testing.assert_allclose(found, expected, rtol=1e-9)  # So an absent force is exactly 0.
    np.testing.assert_allclose(found.sum(axis=1), net_difference(network, contests), atol=1e-12)
    assert_neighbours(network, contests, 2)


@pytest.mark.parametrize("features", [None, FEATURES])
def test_skipping_weak_patterns_loses_no_neighbour(features):
    random = np.random.default_rng(5)
    lines = [(" ".join(random.choice(FEATURES.segments, 3)), random.integers(1, 9)) for _ in range(600)]
    network = fit(SyllabifierSettings(), Task.build(lexicon_of(*lines), features=features))
    assert_neighbours(
        network, UnitContests.trained(network.patterns, np.arange(0, len(network.patterns), 3)), 3
    )


@given(tasks(), st.integers(0, 99))
def test_hidden_units_add_up_to_the_net_input(task, seed):
    network = fit(SyllabifierSettings(learner="backprop", passes=5), task, seed=seed)
    contests = some_contests(task.patterns, seed)
    sizes = hidden_units.decompose(network, contests).sizes
    assert sizes.shape[1] == 21
    np.testing.assert_allclose(sizes.sum(axis=1), net_difference(network, contests), atol=1e-9)


def test_the_hebbian_fit_is_an_ordinary_regression():
    task = Task.build(generate(1).syllables)
    network = fit(SyllabifierSettings(learner="backprop"), task)
    rows, onsets = np.arange(len(task.patterns)), task.patterns.forms.codes[:, 0].astype(int)
    codas = task.patterns.forms.codes[:, 2].astype(int)
    contests = UnitContests(np.tile(rows, 2), np.append(onsets, codas + 20), np.append(onsets + 20, codas))
    own, terms = equation_3(fit(SyllabifierSettings(), task), contests)
    design = np.column_stack([own, terms.clip(min=0).sum(axis=1), terms.clip(max=0).sum(axis=1), own * 0 + 1])
    margins = net_difference(network, contests)
    coefficients, (residual,), *_ = np.linalg.lstsq(design, margins)
    report = hidden_units.hebbian_fit(network)
    assert report.metrics["hebbian_r2_errors"] == pytest.approx(1 - residual / len(margins) / margins.var())
    assert report.tables["hebbian_fit"]["coefficient"][3:] == pytest.approx(coefficients[:3])
