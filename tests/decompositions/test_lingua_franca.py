import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit, ndtr

from analysis.decompositions.contests import Contests, texts
from analysis.decompositions.lingua_franca import restate


def restated(*forces):
    names = texts([str(i) for i in range(len(forces))])
    return restate(Contests(names, names, names, np.ones(len(forces))), np.array(forces, float))


def decides(own, *others):
    """Equation 10."""

    def density(m):
        return (
            np.exp(-(((m - own) / 2) ** 2) / 2) / np.sqrt(8 * np.pi) * ndtr((m - np.array(others)) / 2).prod()
        )

    return quad(density, own - 30, own + 40, epsabs=0, points=[own, own + 10])[0]


def test_equation_8_and_the_ranking_values_reproduce_the_logistic_unit():
    random = np.random.default_rng(3)
    forces = [
        *(random.lognormal(-1, 1.5, (20, 3)).clip(max=10) * [1, 1, -1]),
        (1, 0, 0),
        (1e-9, 1, -20),
        (20, 3, 0),
    ]
    tables = restated(*forces).tables
    expected = expit(np.sum(forces, axis=1))
    for name in ("hebbian", "maxent", "stochastic_ot"):
        assert tables["lingua_franca_probabilities"][name] == pytest.approx(expected, rel=1e-6, abs=0)
    assert tables["lingua_franca"]["maxent_weight"] == pytest.approx(np.abs(forces).ravel())
    for (own, friends, enemies), (faith, beta, alpha) in zip(
        forces, tables["lingua_franca"]["ranking_value"].reshape(-1, 3), strict=True
    ):
        log_odds = own + friends + enemies
        assert decides(alpha, faith, beta) == pytest.approx(expit(-log_odds), rel=1e-5, abs=0)
        assert decides(faith, alpha, beta) / expit(log_odds) == pytest.approx(own / (own + friends), abs=1e-5)


@pytest.mark.parametrize(
    ("forces", "probability", "order"),
    [
        ((1, 1, -1.3), 2 / 3, "unranked"),
        ((1, 0.1, -1.1), 1 / 2, "Faith >> Mark-competitor; Mark-target >> Mark-competitor"),
        ((0.1, 1, -1.8), 1 / 3, "Mark-target >> Faith"),
        ((5, 0, 0), 1, "Faith >> Mark-competitor, Mark-target"),
        ((1, 1, -9), 0, "Mark-target >> Faith, Mark-competitor"),
    ],
)
def test_the_nearest_partial_order(forces, probability, order):
    (row,) = restated(forces).tables["lingua_franca_probabilities"].rows()
    assert (row["partial_order"], row["order"]) == (pytest.approx(probability), order)


def test_a_saturated_unit_has_no_ranking_values_and_an_untrained_target_no_tableau():
    report = restated((1, 2, -500))
    assert np.isnan(report.tables["lingua_franca"]["ranking_value"]).all()
    assert "null" in report.notes["lingua_franca"]
    assert not restated((-1, 2, -1)).tables
