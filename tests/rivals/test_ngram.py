from collections import Counter, defaultdict
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocp_models.data.inventory import Inventory
from ocp_models.phonotactics.ngram import Ngram
from ocp_models.settings.ngram import NgramSettings
from tests.rivals.toys import CHART, corpus_of, every_form, random_corpus


def literal_scores(corpus, settings, forms):
    """Interpolated Witten–Bell, with dictionaries."""

    def contexts(before):
        padded, position = ["#"] * settings.order + before, len(before) if settings.positional else None
        longer = [(position, *padded[len(padded) - n :]) for n in range(settings.order)]
        return [(None,), *longer] if settings.positional else longer

    followers = defaultdict(Counter)
    for spelling, count in zip(corpus.forms.spellings, corpus.counts, strict=True):
        segments = spelling.split()
        for i, symbol in enumerate([*segments, "#"]):
            for context in contexts(segments[:i]):
                followers[context][symbol] += count if settings.frequency == "token" else 1

    def probability(before, symbol):
        p = 1 / (len(CHART) + 1)
        for context in contexts(before):
            if seen := followers[context]:
                reserve = settings.smoothing * len(seen)
                p = (seen[symbol] + reserve * p) / (seen.total() + reserve)
        return p

    return [
        sum(log(probability(form[:i], s)) for i, s in enumerate([*form, "#"])) - log(1 - probability([], "#"))
        for form in map(str.split, forms.spellings)
    ]


@given(
    st.lists(st.text("pbta", min_size=1, max_size=5), min_size=1, max_size=12),
    st.integers(1, 4),
    st.booleans(),
    st.sampled_from(["type", "token"]),
    st.floats(0.1, 10),
)
def test_scores_match_the_equation(words, order, positional, frequency, smoothing):
    corpus = corpus_of(words, np.arange(1, len(words) + 1) / 2)
    settings = NgramSettings(order=order, positional=positional, frequency=frequency, smoothing=smoothing)
    forms = corpus_of([*words, "d", "d a d", "papapapata"]).forms
    assert Ngram.fit(settings, corpus).score(forms) == pytest.approx(literal_scores(corpus, settings, forms))


@pytest.mark.parametrize("positional", [False, True])
def test_probabilities_add_up_to_one(positional):
    chart = Inventory.without_features("ab")
    corpus = corpus_of(["a", "b", "a b", "b a"], [9, 9, 1, 2], chart)
    model = Ngram.fit(NgramSettings(order=3, positional=positional, smoothing=1), corpus)
    assert np.exp(model.score(every_form(range(1, 14), chart))).sum() == pytest.approx(1, abs=1e-3)


def test_the_chosen_smoothing_predicts_new_forms_about_as_well_as_any_fixed_one():
    corpus = random_corpus(0, lengths=(5, 6), tokens=600)
    held = np.random.default_rng(0).random(len(corpus)) < 0.3

    def loglik(smoothing):
        settings = NgramSettings(smoothing=smoothing, frequency="type")
        return Ngram.fit(settings, corpus[~held]).score(corpus.forms[held]).mean()

    assert loglik(None) > max(map(loglik, (0.25, 1, 4, 16, 64))) - 0.05


def test_the_table_names_ngrams_with_their_positions():
    model = Ngram.fit(NgramSettings(order=3, frequency="token"), corpus_of(["p a t", "p a"], [3, 2]))
    counts = {(row["ngram"], row["position"]): row["count"] for row in model.report().tables["ngrams"].rows()}
    assert (counts["# p a", 2], counts["p a #", 3], counts["t #", 4], counts["p", 1]) == (5, 2, 3, 5)


def test_by_default_a_frequent_form_counts_once():
    spellings, forms = ["p a t", "p a", "t a"], every_form([2, 3])
    counted, plain = (Ngram.fit(NgramSettings(), corpus_of(spellings, n)) for n in ([900, 2, 1], None))
    assert counted.score(forms).tolist() == plain.score(forms).tolist()
