from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocp_models.data.natural_classes import natural_classes
from ocp_models.errors import InputError
from tests.rivals.toys import random_chart


@given(st.integers(0, 10**6), st.integers(1, 70), st.integers(0, 5))
def test_every_class_is_found_with_a_shortest_description(seed, segments, features):
    chart, shortest = random_chart(seed, segments, features), {}
    for wanted in map(np.array, product([0, 1, -1], repeat=features)):
        members = tuple(((chart.values == wanted) | (wanted == 0)).all(axis=1))
        if any(members):
            shortest[members] = min(np.count_nonzero(wanted), shortest.get(members, features))

    classes = natural_classes(chart)
    assert len(classes) == len(shortest)
    for description, members in zip(classes.descriptions, classes.members, strict=True):
        assert len(description) == shortest[tuple(members)]
        matches = [chart.values[:, int(value[2:])] == int(f"{value[0]}1") for value in description]
        assert (np.all(matches, axis=0) == members).all()


def test_too_many_classes_are_refused_with_the_limit_and_a_remedy():
    with pytest.raises(InputError, match=r"more than 20,000 natural classes.*underspecification"):
        natural_classes(random_chart(0, 140, 60))
