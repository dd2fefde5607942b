"""Dense, literal versions of the syllabifier's patterns and learning rules."""

import numpy as np
from hypothesis import strategies as st

from ocp_models.data.inventory import Inventory
from ocp_models.data.lexicon import Lexicon
from ocp_models.syllabifier.task import Task

CHART = Inventory(
    tuple("ptbam"),
    ("voice", "labial", "nasal"),
    np.array([[-1, 1, -1], [-1, 0, -1], [1, 1, -1], [0, 0, 0], [1, 1, 1]]),
)


@st.composite
def tasks(draw):
    """Small tasks with repeated segments, repeated lines, and sometimes features and contexts."""
    length = draw(st.integers(2, 4))
    form = st.lists(st.sampled_from(CHART.segments), min_size=length, max_size=length).map(" ".join)
    lexicon = draw(st.lists(st.tuples(form, st.integers(1, 5)), min_size=2, max_size=12))
    known = st.sampled_from([form for form, _ in lexicon])
    exposure = draw(
        st.lists(st.tuples(known | form, st.integers(1, 3), st.sampled_from("xy")), min_size=1, max_size=8)
    )
    return Task.build(
        lexicon_of(*lexicon),
        lexicon_of(*exposure),
        CHART if draw(st.booleans()) else None,
        context_visible=draw(st.booleans()),
    )


def lexicon_of(*lines):
    forms, counts, *contexts = zip(*lines, strict=True)
    return Lexicon(forms, np.array(counts, float), *contexts)


def dense(patterns):
    """Unit-length inputs and ±1 targets, made from the patterns' names alone."""
    inventory = patterns.forms.inventory

    def units(segment):
        values = zip(inventory.features, inventory.values[inventory.codes[segment]], strict=True)
        return [segment, *(f"[{'+' if value > 0 else '-'}{name}]" for name, value in values if value)]

    pool = [name.removesuffix("@1") for name in patterns.units.names if name.endswith("@1")]
    columns = [*pool, *(f"({c})" for c in patterns.contexts), *dict.fromkeys(patterns.forms.spellings)]
    inputs, targets = [], []
    for name, form in zip(patterns.names, patterns.forms.spellings, strict=True):
        segments = form.split()
        on = {form, name.split()[-1], *(unit for segment in segments for unit in units(segment))}
        inputs.append([(column in on) / len(on) ** 0.5 for column in columns])
        bound = {f"{unit}@{i + 1}" for i, segment in enumerate(segments) for unit in units(segment)}
        targets.append([1 if unit in bound else -1 for unit in patterns.units.names])
    return np.array(inputs), np.array(targets)


def backprop_step(x, target, input_weights, output_weights, rate):
    x = np.append(x, 1)
    hidden = np.append(np.tanh(x @ input_weights), 1)
    error = (target > 0) - 1 / (1 + np.exp(-hidden @ output_weights))
    blame = (output_weights @ error * (1 - hidden**2))[:-1]
    output_weights += rate * np.outer(hidden, error)
    input_weights += rate * np.outer(x, blame)
