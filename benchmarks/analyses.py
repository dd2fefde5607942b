"""The costs of `cooccurrence` and of the phonotactic evaluations, at the usual size and at ten times it."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from analysis.lexicons.cooccurrence import cooccurrence
from analysis.lexicons.language import Language
from analysis.lexicons.pairs import count_pairs
from analysis.phonotactics.evaluation import evaluate
from analysis.phonotactics.ratings import RESAMPLES, bootstrap_intervals
from analysis.phonotactics.split import split_lexicon
from benchmarks.timing import Figure, cpu_seconds, reference_data
from ocp_models.arrays import Floats
from ocp_models.bundled import load
from ocp_models.data.classes import Classes
from ocp_models.data.forms import Forms, all_strings
from ocp_models.data.lexicon import Corpus
from ocp_models.formats.reading import read_features, read_lexicon
from ocp_models.phonotactics.network.model import Network
from ocp_models.phonotactics.ngram import Ngram
from ocp_models.settings.evaluation import EvaluationSettings, LanguageSettings
from ocp_models.settings.network import NetworkSettings
from ocp_models.settings.ngram import NgramSettings

HOLDOUT = EvaluationSettings(holdout=0.1)


def afresh(language: Language) -> Language:
    """The same language, with nothing cached for it."""
    return Language(language.listed, language.classes, language.settings)


def crosstabs(corpus: Corpus) -> list[tuple[object, object]]:
    """O and E by segment pair for forms of one length, as one would count them with pandas."""
    words = pd.DataFrame([form.split() for form in corpus.forms.spellings])
    tables = [pd.crosstab(words[left], words[right]) for left, right in combinations(words.columns, 2)]
    return [(table, stats.contingency.expected_freq(table)) for table in tables]


def costs(name: str, language: Language, *, network: bool) -> Iterator[Figure]:
    name = f"{len(language.corpus):,} {name}"
    yield Figure(f"`cooccurrence`, {name}", cpu_seconds(lambda: cooccurrence(afresh(language))))
    training = split_lexicon(language, HOLDOUT).training
    model: Network | Ngram
    if network:
        model, what = Network.fit(NetworkSettings(), training), "a network of 5 units"
    else:
        model, what = Ngram.fit(NgramSettings(order=2), training), "a bigram model"
    each = cpu_seconds(lambda: evaluate(model, language, HOLDOUT, trees=network))
    remark = ""
    if network:
        remark = f"{cpu_seconds(lambda: evaluate(model, language, HOLDOUT)):.2g} s without the trees"
    yield Figure(f"every evaluation of {what}, {name}", each, remark=remark)
    first = cpu_seconds(lambda: evaluate(model, afresh(language), HOLDOUT, trees=network))
    yield Figure(f"stimuli and samples, once for {name}", first - each)


def bootstrap_costs(forms: int) -> Figure:
    scores, noise = np.random.default_rng(0).normal(size=(2, forms))

    def statistic(x: Floats, y: Floats, axis: int) -> Floats:
        ranks = stats.rankdata([x, y], axis=axis)
        return np.array([stats.pearsonr(x, y, axis=axis)[0], stats.pearsonr(*ranks, axis=axis)[0]])

    def with_scipy() -> None:
        data = scores, scores + noise
        stats.bootstrap(data, statistic, paired=True, n_resamples=RESAMPLES, method="percentile")

    return Figure(
        f"bootstrap intervals, {forms:,} ratings",
        cpu_seconds(partial(bootstrap_intervals, scores, scores + noise, 0)),
        peer="scipy.stats.bootstrap",
        theirs=cpu_seconds(with_scipy),
        target=2,
        remark="ours also refits the temperature",
    )


def measure() -> Iterator[Figure]:
    folder = reference_data()
    roots, dropping = read_lexicon(folder / "arabic/tri_roots.txt"), LanguageSettings(final_geminates="drop")
    arabic = Language.of(roots, load("arabic-features"), load("arabic-places"), dropping)
    yield Figure(
        "O and E by segment pair, Arabic roots",
        cpu_seconds(lambda: count_pairs(arabic.corpus)),
        peer="pandas crosstab",
        theirs=cpu_seconds(lambda: crosstabs(arabic.corpus)),
        target=2,
    )
    yield from costs("Arabic roots", arabic, network=True)

    strings = all_strings(np.arange(len(arabic.inventory)), 4)
    drawn = np.random.default_rng(0).choice(strings, 10 * len(arabic.corpus), replace=False)
    generated = Corpus(Forms(arabic.inventory, drawn), np.ones(len(drawn)))
    yield from costs(
        "generated quadriliterals", Language(generated, arabic.classes, LanguageSettings()), network=True
    )

    chart = read_features(folder / "english_words/features.csv")
    places = {
        place: tuple(np.array(chart.segments)[chart.values[:, chart.features.index(place)] == 1].tolist())
        for place in ("labial", "coronal", "dorsal")
    }
    english = Language.of(read_lexicon(folder / "english_words/cmu_ipa.txt"), chart, Classes(places))
    tenth = Language(english.listed[::10], english.classes, english.settings)
    for language in (tenth, english):
        yield from costs("English words", language, network=False)
    yield from map(bootstrap_costs, (100, 1000))
