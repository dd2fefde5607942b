"""Write the bundled `example-tableaux`: uv run scripts/generate_example_tableaux.py

In an invented language, a word's final cluster is kept, loses its last consonant, or gains a vowel. Each
input is a word before a vowel, a consonant or a pause, and its outputs are sampled from a MaxEnt grammar.
"""

import numpy as np

from ocp_models.bundled import BUNDLED

SEED = 1
WEIGHTS = {"*Complex": 2.0, "SonSeq": 1.5, "Max": 1.2, "Max-PreV": 1.6, "Max-Suffix": 1.0, "Dep": 2.6}
WORDS = ("mast", "kan-t", "pokl", "tib-n", "lusk", "fel-d")
CONTEXTS = (" ana", " kuna", "")


def candidates(word: str, context: str) -> dict[str, list[int]]:
    stem, last = word[:-1].rstrip("-"), word[-1]
    prevocalic, suffix, rising = context.startswith(" a"), "-" in word, last in "ln"
    return {
        f"{stem}{last}{context}": [1, int(rising and not prevocalic), 0, 0, 0, 0],
        f"{stem}{context}": [0, 0, 1, int(prevocalic), int(suffix), 0],
        f"{stem}i{last}{context}": [0, 0, 0, 0, 0, 1],
    }


generator = np.random.default_rng(SEED)
rows: list[list[object]] = [["", "", "", *WEIGHTS]] * 2
for word in WORDS:
    for context in CONTEXTS:
        tableau = candidates(word, context)
        odds = np.exp(-np.array(list(tableau.values())) @ list(WEIGHTS.values()))
        counts = generator.multinomial(generator.integers(40, 160), odds / odds.sum())
        for place, (candidate, violations) in enumerate(tableau.items()):
            rows.append(["" if place else f"/{word}{context}/", candidate, counts[place], *violations])
BUNDLED["example-tableaux"].path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
