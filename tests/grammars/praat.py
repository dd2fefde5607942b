"""Praat, as an independent judge of probabilities and as a peer for speed."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call


def load(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "object.txt"
        path.write_text(text, encoding="utf-8")
        return parselmouth.read(str(path))


def seed(number):
    parselmouth.praat.run(f"random_initializeWithSeedUnsafelyButPredictably ({number})")


def sample(grammar, trials, noise=2.0):
    return call(grammar, "To output Distributions", trials, noise)


def shares(distributions, tableaux):
    """Each candidate's share of Praat's samples, which has a row for each parse."""
    counts = Counter()
    for parse, candidate in enumerate(tableaux.candidate_of_parse.tolist()):
        counts[candidate] += call(distributions, "Get value", parse + 1, 1)
    found = np.array([counts[i] for i in range(len(tableaux.candidates))])
    return tableaux.with_frequencies(found).shares


def learn(grammar, pairs, data=100_000):
    """Praat's default run: four plasticities from 1 down by tenths, with 100,000 data each."""
    call([grammar, pairs], "Learn", 2.0, "Symmetric all", 1.0, data, 0.1, 4, 0.1, "yes", 1)


def values(grammar, count):
    return np.array([call(grammar, "Get ranking value", k + 1) for k in range(count)])
