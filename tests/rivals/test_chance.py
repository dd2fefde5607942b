import numpy as np
import pytest

from ocp_models.data.forms import Forms
from ocp_models.phonotactics.chance import Chance
from tests.rivals.toys import CHART, corpus_of, every_form, random_corpus


def test_expected_counts_are_products_of_positional_frequencies_by_type():
    chance = Chance.fit(corpus_of(["p a", "t a", "p t"], [100, 1, 1]))
    # Overall, with one more of each segment: p 3, t 3 and a 3 in 11. Lengths: a geometric share of 2/9.
    first, second, length = (2 + 3 / 11) / 4, (2 + 3 / 11) / 4, (3 + 2 / 9) / 4
    assert np.exp(chance.log_expected(Forms.parse(CHART, ["p a"]))) == pytest.approx(
        3 * length * first * second
    )


@pytest.mark.parametrize("drop", [False, True])
def test_expected_counts_add_up_over_the_allowed_forms(drop):
    corpus, forms = random_corpus(1), every_form(range(1, 6))
    if drop:
        corpus, forms = corpus.without_final_geminates(), forms[~forms.final_geminates]
    chance = Chance.from_arrays(Chance.fit(corpus).to_arrays())
    totals = np.bincount(forms.lengths, np.exp(chance.log_expected(forms)))
    assert totals == pytest.approx(np.bincount(corpus.forms.lengths, minlength=6), abs=1, rel=0.01)
    lengths = np.exp(chance.lengths.log_probability(np.arange(1, 500)))
    assert lengths.sum() == pytest.approx(1)
    assert totals[1:] == pytest.approx(len(corpus) * lengths[:5])
