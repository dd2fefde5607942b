"""Write the bundled `example-loanwords`: uv run scripts/generate_cumulative_tableaux.py

An invented language borrows a word as it is, or avoids it. Words have up to two codas, voiced stops and
clusters, and the outputs are sampled from a MaxEnt grammar, in which violations add up.
"""

from itertools import product

import numpy as np

from ocp_models.bundled import BUNDLED

SEED = 1
WEIGHTS = {"*Coda": 0.6, "*VoicedStop": 0.9, "*Complex": 1.2, "MParse": 2.7}

generator = np.random.default_rng(SEED)
rows: list[list[object]] = [["", "", "", *WEIGHTS]] * 2
for codas, voiced, clusters in product(range(3), repeat=3):
    word = "".join(
        stops[voiced > i] + "r" * (clusters > i) + vowel + "n" * (codas > i)
        for i, (stops, vowel) in enumerate([("pb", "a"), ("td", "o")])
    )
    violations = [[codas, voiced, clusters, 0], [0, 0, 0, 1]]
    if codas or voiced or clusters:
        odds = np.exp(-np.array(violations) @ list(WEIGHTS.values()))
        counts = generator.multinomial(generator.integers(60, 140), odds / odds.sum())
        rows += [[f"/{word}/", word, counts[0], *violations[0]], ["", "(avoided)", counts[1], *violations[1]]]
BUNDLED["example-loanwords"].path.write_text(
    "".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8"
)
