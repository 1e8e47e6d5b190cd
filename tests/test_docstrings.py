"""Every public name describes its arguments and its result, and the examples run."""

import doctest
import inspect
import re

import pytest

from tests.support import interface

CALLABLES = {name: value for name, value in interface.public_objects().items() if callable(value)}
WITH_EXAMPLES = [name for name, value in CALLABLES.items() if ">>>" in (value.__doc__ or "")]
MAIN_NAMES = """
    Codec Notes TokenFormat apply_sustain build_codec decode encode read_audio read_midi write_midi
    trim_overlaps bpe.add_words bpe.learn_merges corpora.register_layout datasets.Mt3Corpus
    dedup.find_overlap dedup.find_repeats metrics.score_notes preprocessors.batch_by_token_budget
    sampling.Segments sampling.TokenBudgetSampler sampling.interleave tasks.register tasks.task_name
    spectrograms.compute_spectrogram vocabularies.vocabulary_from_codec
"""


@pytest.mark.parametrize("name", CALLABLES)
def test_arguments_and_result_are_described(name):
    value = CALLABLES[name]
    text = inspect.cleandoc(value.__doc__ or "")
    arguments = interface.parameter_names(value)
    assert arguments <= set(re.findall(r"^    \**(\w+):", text, re.M))
    if not inspect.isclass(value) and value.__annotations__.get("return") not in (None, "None"):
        assert re.search(r"^(Returns|Yields):", text, re.M)


def test_the_main_names_have_examples():
    assert {f"mt3_events.{name}" for name in MAIN_NAMES.split()} - set(WITH_EXAMPLES) == set()


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(name, at_home):
    example = doctest.DocTestParser().get_doctest(CALLABLES[name].__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
