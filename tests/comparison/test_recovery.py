"""Model recovery: the theory that generated the data wins, and none does where the theories agree."""

import numpy as np
import pytest
from scipy import stats

from ocp_models.formats.reading import read_tableaux
from tests.comparison.generated import (
    BOTH,
    compare,
    contests,
    speak_maxent,
    speak_stochastic_ot,
    tableaux_of,
    winner,
)

SPEAKERS = {
    "maxent": lambda violations, rng: speak_maxent(violations, [1.2, 0.9, 0.6, 0.3], 200, rng),
    "stochastic_ot": lambda violations, rng: speak_stochastic_ot(violations, [103, 102, 101, 100], 200, rng),
}


def winners(violations, theory, split):
    found = []
    for seed in range(10):
        data = tableaux_of(violations, SPEAKERS[theory](violations, np.random.default_rng(seed)))
        report, _ = compare({"t": data}, tableaux="t", models=BOTH, split=split, folds=5, split_seed=seed)
        assert report.metrics["models_ranked"] == 2
        found.append(winner(report))
    return found


@pytest.mark.parametrize("split", ["input", "token"])
@pytest.mark.parametrize("theory", SPEAKERS)
def test_the_generating_theory_wins(theory, split):
    """MaxEnt heeds the size of a difference in violations, and Stochastic OT only its sign."""
    found = winners(contests(24, most=3), theory, split)
    assert found.count(theory) >= 9
    assert set(found) <= {theory, None}


@pytest.mark.parametrize("split", ["input", "token"])
@pytest.mark.parametrize("theory", SPEAKERS)
def test_no_theory_wins_where_they_agree(theory, split):
    """With one violation against one, the theories differ only as a logistic curve does from a probit."""
    constraints, rng = 6, np.random.default_rng(0)
    pairs = [(a, b) for a in range(constraints) for b in range(a)]
    violations = np.eye(constraints, dtype=int)[pairs]
    for seed in range(10):
        counts = (
            speak_maxent(violations, np.linspace(1, 2.5, constraints), 200, rng)
            if theory == "maxent"
            else speak_stochastic_ot(violations, np.linspace(100, 102.5, constraints), 200, rng)
        )
        data = tableaux_of(violations, counts, names=tuple("ABCDEF"))
        report, _ = compare({"t": data}, tableaux="t", models=BOTH, split=split, folds=5, split_seed=seed)
        assert "can't tell" in report.headline
        assert winner(report) is None


@pytest.mark.parametrize("split", ["input", "token"])
def test_equally_wrong_grammars_give_a_winner_no_more_than_one_time_in_twenty(split):
    """The hardest case found: each lacks one of two equal constraints, and inputs differ widely in size."""
    models = [{"kind": "maxent", "params": {"constraints": list(names)}} for names in ("ABC", "ABD")]
    runs, false = 100, 0
    for seed in range(runs):
        rng, violations = np.random.default_rng(seed), contests(20, most=3, seed=seed)
        tokens = np.ceil(rng.lognormal(4.5, 1, 20)).astype(int)
        data = tableaux_of(violations, speak_maxent(violations, [1, 0.6, 0.4, 0.4], tokens, rng))
        report, _ = compare({"t": data}, tableaux="t", models=models, split=split, folds=4)
        false += report.metrics["has_winner"]
    assert false <= stats.binom.ppf(0.95, runs, 0.05)


def test_one_input_supplies_two_thirds_of_the_lead_on_the_finnish_genitives(reference):
    data = read_tableaux(reference / "tableaux/anttila_finnish_genitives.txt")
    report, _ = compare({"t": data}, tableaux="t", models=["maxent", "stochastic_ot"])
    assert report.tables["summary"]["model"] == ["stochastic_ot", "maxent"]
    top = next(report.tables["drivers"].rows())
    assert top["share"] == pytest.approx(2 / 3, abs=0.1)
    assert top["input"] in report.headline
