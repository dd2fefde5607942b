"""Decomposing a Hebbian network, and training by backpropagation, against plain NumPy loops."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np

from analysis.decompositions import hebbian
from analysis.decompositions.unit_contests import UnitContests, choose
from benchmarks.timing import Figure, cpu_seconds
from ocp_models import bundled
from ocp_models.arrays import Floats, Ints
from ocp_models.data.inventory import Inventory
from ocp_models.data.lexicon import Lexicon
from ocp_models.report import Report
from ocp_models.settings.decomposition import DecompositionSettings
from ocp_models.settings.syllabifier import SyllabifierSettings
from ocp_models.syllabifier import training
from ocp_models.syllabifier.backprop import Learner
from ocp_models.syllabifier.hebbian import Hebbian
from ocp_models.syllabifier.patterns import Patterns
from ocp_models.syllabifier.task import Task

TARGET = 20
NEIGHBOURS = 3


def network_of(lexicon: Lexicon, features: Inventory | None = None) -> Hebbian:
    network = training.fit(SyllabifierSettings(), Task.build(lexicon, features=features))
    assert isinstance(network, Hebbian)
    return network


def decompose(stored: Hebbian, neighbours: int) -> Report:
    """From the stored arrays to the finished tables, with nothing cached."""
    network = Hebbian.from_arrays(stored.to_arrays())
    contests = choose(network, DecompositionSettings())
    found = hebbian.decompose(network, contests)
    return found.report() | hebbian.neighbours(network, contests, found.contests, neighbours)


def loop_over_targets(network: Hebbian, neighbours: int) -> tuple[Floats, list[Ints]]:
    """Equation 3 for one target at a time. It is spared the identity units, the names and the tables."""
    patterns = network.patterns
    inputs = patterns.inputs.toarray()
    sides = [(np.flatnonzero(on), np.flatnonzero(~on)) for on in patterns.targets.T]
    strength = network.learning_rate * network.frequencies
    units = UnitContests.trained(patterns, np.arange(len(patterns))).unit.reshape(len(patterns), -1)
    forces, strongest = np.empty((*units.shape, 3)), []
    for row, own in enumerate(units):
        terms = strength * (inputs @ inputs[row])
        terms[row] = 0
        for place, unit in enumerate(own):
            friends, enemies = (terms[side] for side in sides[unit])
            forces[row, place] = strength[row], friends.sum(), -enemies.sum()
            for side, which in zip((friends, enemies), sides[unit], strict=True) if neighbours else ():
                top = np.argpartition(-side, min(neighbours, len(side) - 1))[:neighbours]
                strongest.append(which[top[np.argsort(-side[top])]])
    return forces.reshape(-1, 3), strongest


def loop_over_examples(patterns: Patterns, order: Ints) -> None:
    """Backpropagation that, like ours, touches only the weights of the input units that are on."""
    random, shared = np.random.default_rng(0), patterns.shared.shape[1]
    first = random.uniform(-0.1, 0.1, (shared + len(patterns), 20))
    second = random.uniform(-0.1, 0.1, (20, len(patterns.units)))
    hidden_bias, output_bias = np.zeros(20), np.zeros(len(patterns.units))
    for p in order:
        on = np.append(np.flatnonzero(patterns.shared[p]), shared + patterns.identity[p])
        hidden = np.tanh(patterns.level[p] * first[on].sum(axis=0) + hidden_bias)
        error = 0.1 * (patterns.targets[p] - 1 / (1 + np.exp(-(hidden @ second + output_bias))))
        blame = second @ error * (1 - hidden**2)
        second += np.outer(hidden, error)
        output_bias += error
        first[on] += patterns.level[p] * blame
        hidden_bias += blame


def random_lexicon(size: int) -> Lexicon:
    random = np.random.default_rng(0)
    codes = np.transpose(np.unravel_index(random.choice(40**3, size, replace=False), (40, 40, 40)))
    forms = tuple(" ".join(f"c{code}" for code in form) for form in codes)
    return Lexicon(forms, random.integers(1, 9, size).astype(float))


def train_and_decompose(lexicon: Lexicon) -> None:
    decompose(network_of(lexicon), NEIGHBOURS)


def peak_megabytes(lexicon: Lexicon) -> float:
    tracemalloc.start()
    train_and_decompose(lexicon)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def decomposing(network: Hebbian, neighbours: int, what: str) -> Figure:
    ours = cpu_seconds(lambda: decompose(network, neighbours), 5)
    theirs = cpu_seconds(lambda: loop_over_targets(network, neighbours), 1)
    task = f"Decompose {len(network.patterns):,} bundled roots: {what}"
    return Figure(task, ours, peer="NumPy loop over targets", theirs=theirs, target=TARGET)


def learning(name: str, patterns: Patterns) -> Figure:
    random = np.random.default_rng(0)
    order, learner = random.integers(len(patterns), size=300_000), Learner(patterns, 20, 0.1, random)
    ours = cpu_seconds(lambda: learner.present(order)) / len(order)
    theirs = cpu_seconds(lambda: loop_over_examples(patterns, order[:10_000])) / 10_000
    return Figure(f"Backpropagation step, {name}", ours * 1e9, "ns", "NumPy loop", theirs * 1e9, TARGET)


def measure() -> Iterator[Figure]:
    roots = network_of(bundled.load("arabic-roots"))
    contests = choose(roots, DecompositionSettings())
    np.testing.assert_allclose(hebbian.forces(roots, contests), loop_over_targets(roots, 0)[0])
    yield decomposing(roots, 0, "the three forces")
    yield decomposing(roots, NEIGHBOURS, "with the strongest friends and enemies")
    yield learning("CVC syllables", network_of(bundled.load("cvc-syllables")).patterns)
    yield learning("bundled roots", roots.patterns)
    for size in (12_500, 25_000, 50_000):
        lexicon = random_lexicon(size)
        peak, seconds = peak_megabytes(lexicon), cpu_seconds(partial(train_and_decompose, lexicon), 1)
        remark = f"{peak * 1e6 / size:,.0f} bytes a form; {seconds:.2f} s"
        yield Figure(f"Peak memory to train and decompose {size:,} forms", peak, "MB", remark=remark)
