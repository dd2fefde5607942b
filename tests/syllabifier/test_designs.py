import numpy as np
import pytest

from ocp_models import bundled
from ocp_models.syllabifier.designs import FEATURES, files, generate


def lines(lexicon):
    contexts = lexicon.contexts or [""] * len(lexicon.forms)
    return sorted(zip(lexicon.forms, contexts, lexicon.counts, strict=True))


@pytest.mark.parametrize(("file", "text"), files().items(), ids=list(files()))
def test_the_bundled_files_are_what_the_script_writes(file, text):
    entry = bundled.BUNDLED[file.removesuffix(".tsv")]
    assert entry.path.read_text("utf-8") == text
    assert entry.description.startswith("Generated data")


def test_the_bundled_files_read_back_as_the_design():
    for name, lexicon in vars(generate(1)).items():
        assert lines(bundled.load(f"cvc-{name.replace('_', '-')}")) == lines(lexicon)
    assert np.array_equal(bundled.load("cvc-features").values, FEATURES.values)


def test_with_rate_hidden_every_syllable_is_equally_frequent():
    corpus = generate(1).speech_rate.encode(FEATURES)
    assert corpus.counts.tolist() == [2] * 112
