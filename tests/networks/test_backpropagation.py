import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocp_models.phonotactics.network.assessor import Assessor
from ocp_models.phonotactics.network.learners import Learners
from ocp_models.phonotactics.network.roots import as_bytes
from tests.networks.generated import random_chart
from tests.networks.literal import as_vector, backpropagate, distributed, forward


def examples(rng, networks, steps, slots, segments):
    codes = rng.integers(segments, size=(networks * steps, slots))
    codes[np.arange(slots) >= rng.integers(1, slots + 1, (len(codes), 1))] = -1
    targets = rng.choice(np.array([-1, 1], np.int8), (networks, steps))
    return codes.reshape(networks, steps, slots), as_bytes(codes).reshape(networks, steps, -1), targets


def compare_with_appendix(*, networks, hidden, slots, features, steps, rate, decay):
    rng, chart = np.random.default_rng(1), random_chart(28, features).values
    starts = [Assessor.random((hidden, slots, features), 0.1, rng) for _ in range(networks)]
    codes, forms, targets = examples(rng, networks, steps, slots, len(chart))
    learners, slope = Learners(starts, chart), -0.9 * rate / steps
    errors = learners.learn(forms, targets, rate, slope, decay)
    for lane, start in enumerate(starts):
        weights, total = as_vector(start), 0
        for step, (form, target) in enumerate(zip(codes[lane], targets[lane], strict=True)):
            pattern = distributed(form[form >= 0], slots, chart)
            weights, error = backpropagate(weights, pattern, target, rate + slope * step, decay)
            total += error
        np.testing.assert_allclose(as_vector(learners.assessor(lane)), weights, atol=1e-4)
        assert errors[lane] == pytest.approx(total, rel=1e-4)


def test_the_papers_network_follows_the_appendix():
    compare_with_appendix(networks=3, hidden=5, slots=3, features=17, steps=300, rate=1.0, decay=1e-5)


def test_a_long_run_with_strong_decay_follows_the_appendix():
    compare_with_appendix(networks=1, hidden=5, slots=3, features=17, steps=3000, rate=0.2, decay=1e-2)


@given(st.integers(1, 16), st.integers(1, 12), st.integers(1, 8), st.integers(1, 70), st.integers(1, 12))
def test_any_shape_follows_the_appendix(networks, hidden, slots, features, steps):
    compare_with_appendix(
        networks=networks, hidden=hidden, slots=slots, features=features, steps=steps, rate=0.3, decay=1e-3
    )


def test_a_step_descends_the_gradient_found_by_finite_differences():
    rng, chart = np.random.default_rng(2), random_chart(10, 6).values
    start, form = Assessor.random((7, 3, 6), 0.7, rng), np.array([4, 0, 9])
    learners = Learners([start], chart)
    learners.learn(as_bytes(form[None])[None], np.array([[-1]], np.int8), 1.0, 0.0, 0.0)

    def loss(weights):
        return (-1 - forward(weights, distributed(form, 3, chart))[1]) ** 2 / 2

    before = as_vector(start)
    gradient = [(loss(before + nudge) - loss(before - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(before))]
    assert np.abs(gradient).max() > 0.05
    np.testing.assert_allclose(before - as_vector(learners.assessor(0)), gradient, atol=1e-6)


def decayed(steps, rate, decay):
    """The weights from a feature that is always 0, before and after training."""
    rng, chart = np.random.default_rng(3), random_chart(10, 4).values * np.array([1, 1, 1, 0], np.int8)
    start = Assessor.random((5, 3, 4), 0.1, rng)
    learners = Learners([start], chart)
    learners.learn(*examples(rng, 1, steps, 3, 10)[1:], rate, 0.0, decay)
    return start.input_weights[..., 3], learners.assessor(0).input_weights[..., 3]


def test_decay_too_slight_for_a_float32_factor_is_still_exact():
    before, after = decayed(200_000, 0.1, 1e-5)
    np.testing.assert_allclose(after, before * (1 - 1e-6) ** 200_000, rtol=1e-4)


def test_weights_decay_to_zero_rather_than_to_denormal_numbers():
    assert not decayed(9_000, 1.0, 1e-2)[1].any()  # 0.1 · 0.99⁹⁰⁰⁰ is 5e-41.
