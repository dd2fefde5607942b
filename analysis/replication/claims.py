"""What Alderete, Tupper & Frisch report, for five hidden units and no final geminates. Imports no NumPy."""

from typing import NamedTuple

from ocp_models.wording import numeral


def shown(value: float, is_share: bool) -> str:
    return numeral(value, ".0%" if is_share else ".2f")


class Claim(NamedTuple):
    """A value from the paper, or the range of its three trials, and the metric that measures the same."""

    metric: str
    text: str
    low: float
    high: float
    is_share: bool = False

    def show(self, value: float) -> str:
        return shown(value, self.is_share)

    @property
    def paper(self) -> str:
        return " to ".join(map(self.show, dict.fromkeys((self.low, self.high))))


TABLE_5 = {
    # By class: the correlation of the best hidden unit, and of the output, in the paper's first trial.
    "labial": (0.1138, 0.0950),
    "coronal stop": (0.1621, 0.1455),
    "coronal fricative": (0.4420, 0.3356),
    "dorsal": (0.2544, 0.0764),
    "pharyngeal": (0.7191, 0.1798),
    "coronal sonorant": (0.1212, 0.0744),
}


def _table_5(name: str) -> tuple[Claim, Claim]:
    stem, (unit, output) = name.replace(" ", "_"), TABLE_5[name]
    return (
        Claim(f"best_term_r_{stem}", f"r of the best hidden unit with OCP-{name}", unit, unit),
        Claim(f"output_r_{stem}", f"r of the output with OCP-{name}", output, output),
    )


EXPERIMENTS = (
    Claim("ocp_r2", "Experiment 1: variance explained by OCP violation", 0.44, 0.48, True),
    Claim("matched_ocp_r2", "Experiment 2: the same, against matched accidental gaps", 0.31, 0.47, True),
    Claim("similarity_r2", "Experiment 3: variance explained by similarity", 0.05, 0.17, True),
)
CORRELATIONS = tuple(_table_5(name)[column] for column in (0, 1) for name in TABLE_5)
EXCEPTIONS = (
    Claim("exception_advantage", "Mean advantage of an attested exceptional pattern", 0.05, 0.05),
    Claim(
        "exceptions_disfavoured", "Exceptional patterns that score below their peers", 30 / 81, 30 / 81, True
    ),
)
FAITHFULNESS = Claim("faithful_rate", "Autoassociator outputs that equal the input", 0.5, 0.5, True)

MAIN = (*EXPERIMENTS, _table_5("pharyngeal")[0], _table_5("coronal fricative")[1], *EXCEPTIONS)
"""The rows to show beside the metrics of a `network` job on Arabic roots, with the six classes."""

TABLE_1 = {
    # O/E of adjacent consonants. Each row starts at the diagonal, and the classes are in this order.
    "labial": (0.00, 1.37, 1.31, 1.15, 1.35, 1.17, 1.18),
    "coronal stop": (0.14, 0.52, 0.80, 1.43, 1.25, 1.23),
    "coronal fricative": (0.04, 1.16, 1.41, 1.26, 1.21),
    "dorsal": (0.02, 0.07, 1.04, 1.48),
    "uvular": (0.00, 0.07, 1.39),
    "pharyngeal": (0.06, 1.26),
    "coronal sonorant": (0.06,),
}
TABLE_2 = {"C1C2": (23, 47), "C2C3": (14, 40), "C1C3": (45, 204)}
"""By position: exceptional patterns, and the roots that have them, as the paper's text gives them."""
ROOTS = 3489
