import io
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from ocp_models.data.forms import Forms
from ocp_models.data.inventory import Inventory
from ocp_models.data.lexicon import Corpus, Lexicon
from ocp_models.errors import InputError
from ocp_models.phonotactics.recurrent.elman import Elman, Sequences
from ocp_models.phonotactics.recurrent.model import Recurrent
from ocp_models.phonotactics.recurrent.propagation import backpropagate, propagate
from ocp_models.settings.recurrent import RecurrentSettings
from tests.networks.generated import random_chart, random_corpus, unpadded

HARMONY = Inventory(
    ("p", "t", "k", "i", "e", "u", "o"),
    ("syllabic", "back", "high", "labial"),
    np.array(
        [[-1, 0, 0, 1], [-1, 0, 0, -1], [-1, 0, 1, 0], *[[1, b, h, 0] for b in (-1, 1) for h in (1, -1)]]
    ),
)


def harmonic_words(count, seed):
    """Four CV syllables, whose vowels agree in backness: 2 · 6⁴ equally likely words."""
    rng = np.random.default_rng(seed)
    words = [
        " ".join(f"{rng.choice(list('ptk'))} {rng.choice(list(vowels))}" for _ in range(4))
        for vowels in rng.choice(["ie", "uo"], count)
    ]
    return Lexicon(tuple(words), np.ones(count)).encode(HARMONY)


@pytest.fixture(scope="module")
def harmony_model():
    return Recurrent.fit(RecurrentSettings(), harmonic_words(1500, 0), seed=1)


def literal_log_probability(matrices, chart, form):
    inputs, recurrent, outputs, (biases,) = matrices
    state, total = np.zeros(len(recurrent)), 0
    patterns = [[0] * len(chart.features) + [1, 1], *([*chart.values[code], 0, 1] for code in form)]
    for time, (pattern, symbol) in enumerate(zip(patterns, [*form, len(chart)], strict=True)):
        state = np.tanh(pattern @ inputs + state @ recurrent)
        total += log_softmax((state @ outputs + biases)[: len(chart) + (time > 0)])[symbol]
    return total


def random_network(chart, hidden):
    network, rng = Elman(chart, hidden), np.random.default_rng(0)
    return network, [rng.normal(0, hidden**-0.5, shape) for shape in network.shapes]


@given(st.integers(1, 20), st.integers(1, 6), st.integers(1, 20), st.integers(1, 80))
def test_probabilities_follow_the_equations(segments, features, hidden, forms):
    chart = random_chart(segments, features)
    (network, matrices), corpus = random_network(chart, hidden), random_corpus(chart, forms, [1, 2, 5, 12])
    found = network.log_probabilities(network.flatten(matrices), Sequences.of(corpus.forms))
    expected = [literal_log_probability(matrices, chart, form) for form in unpadded(corpus.forms)]
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("segments", "hidden"), [(4, 3), (9, 10)])
def test_gradients_match_finite_differences(segments, hidden):
    chart = random_chart(segments, 3)
    (network, matrices), corpus = random_network(chart, hidden), random_corpus(chart, 7, [1, 2, 4, 6])
    sequences, gradient = Sequences.of(corpus.forms), network.zeros()
    (rows,) = sequences.batches(np.arange(len(corpus)), len(corpus))
    batch = network.activity(sequences, len(rows)), sequences.symbols, sequences.predictions, rows
    layers = network.layers(network.flatten(matrices))
    propagate(layers, *batch)
    backpropagate(layers, network.layers(gradient), *batch)

    def loss_after(matrix, cell, nudge):
        matrix[cell] += nudge
        loss = -sum(literal_log_probability(matrices, chart, form) for form in unpadded(corpus.forms))
        matrix[cell] -= nudge
        return loss

    expected = [
        np.reshape(
            [loss_after(m, cell, 1e-6) - loss_after(m, cell, -1e-6) for cell in np.ndindex(m.shape)], m.shape
        )
        / 2e-6
        for m in matrices
    ]
    np.testing.assert_allclose(gradient, network.flatten(expected), atol=1e-4)


def test_probabilities_add_up_to_one_over_all_lengths():
    chart = random_chart(2, 2)
    network, matrices = random_network(chart, 4)
    matrices[-1][0, -1] += 3  # Forms soon end, so those that are left out have no probability to speak of.
    forms = [" ".join(form) for length in range(1, 13) for form in product(chart.segments, repeat=length)]
    found = network.log_probabilities(network.flatten(matrices), Sequences.of(Forms.parse(chart, forms)))
    assert np.exp(found).sum() == pytest.approx(1, abs=1e-5)


def test_it_learns_vowel_harmony_almost_as_well_as_can_be(harmony_model):
    assert harmony_model.score(harmonic_words(500, 1).forms).mean() == pytest.approx(
        -np.log(2 * 6**4), abs=0.15
    )
    agreeing, clashing = harmony_model.score(Forms.parse(HARMONY, ["pitekipe", "pitekipo"]))
    assert agreeing > clashing + 3


def test_it_stops_early_and_keeps_the_best_weights():
    chart = random_chart(12, 8)
    corpus, unseen = (random_corpus(chart, 400, [6])[half::2] for half in (0, 1))
    settings = RecurrentSettings(decay=0, rate=0.02)
    stopped = Recurrent.fit(settings, corpus)
    overrun = Recurrent.fit(settings.model_copy(update={"patience": 1000, "max_updates": 400}), corpus)
    assert (stopped.report().metrics["converged"], overrun.report().metrics["converged"]) == (1, 0)
    assert "max_updates" in overrun.report().notes["converged"]
    assert stopped.history.updates[-1] < overrun.history.updates[-1] == 400
    assert overrun.history.validation_loss[-1] > overrun.history.validation_loss.min() + 1, (
        "It should overfit."
    )
    np.testing.assert_array_equal(stopped.score(unseen.forms), overrun.score(unseen.forms))


def test_counts_matter_only_by_token():
    corpus = harmonic_words(600, 2)
    starts_with_p = corpus.forms.codes[:, 0] == 0
    skewed = Corpus(corpus.forms, np.where(starts_with_p, 20.0, 1.0))

    def advantage(counted, frequency):
        scores = Recurrent.fit(RecurrentSettings(hidden=8, frequency=frequency), counted).score(corpus.forms)
        return scores[starts_with_p].mean() - scores[~starts_with_p].mean()

    assert advantage(skewed, "type") == advantage(corpus, "type") == pytest.approx(0, abs=0.4)
    assert advantage(skewed, "token") == pytest.approx(np.log(20), abs=0.7)


def test_a_score_depends_on_nothing_but_the_form_and_the_seed(harmony_model):
    forms = Forms.parse(HARMONY, ["p", "t i k e", "k" * 200, "u o"])
    together = harmony_model.score(forms)
    assert np.isfinite(together).all()
    assert together.tolist() == [harmony_model.score(Forms.parse(HARMONY, [f]))[0] for f in forms.spellings]
    assert harmony_model.score(forms[:0]).shape == (0,)
    again, other = Recurrent.fit_many(RecurrentSettings(), harmonic_words(1500, 0), seeds=[1, 2])
    assert again.score(forms).tolist() == together.tolist() != other.score(forms).tolist()


def test_a_stored_model_scores_and_reports_alike(harmony_model):
    np.savez(file := io.BytesIO(), **harmony_model.to_arrays())
    stored, forms = Recurrent.from_arrays(np.load(io.BytesIO(file.getvalue()))), harmonic_words(20, 3).forms
    np.testing.assert_array_equal(stored.score(forms), harmony_model.score(forms))
    assert stored.report().metrics == harmony_model.report().metrics


def test_too_few_forms_or_no_features_are_refused():
    with pytest.raises(InputError, match="at least 10 distinct forms"):
        Recurrent.fit(RecurrentSettings(), harmonic_words(9, 0))
    with pytest.raises(InputError, match="reads features"):
        Recurrent.fit(RecurrentSettings(), random_corpus(random_chart(5, 0), 50, [3]))
