import dataclasses

import pytest
import seqio

import mt3_events as me
from mt3_events import tasks
from mt3_events.training import gin_text, run_checks
from mt3_events.training.settings import ModelSettings
from tests.support.manual import ROOT

IMPORTS = """
import __main__ as script
from mt3_events.training import models
from t5x import utils
import mine
"""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vocab_config": me.VocabularyConfig()}, "its num_velocity_bins is 127, not 1"),
        ({"encoding": "notes"}, "its encoding is 'notes', not 'notes_ties'"),
        ({"grouping": "flat"}, "its grouping is 'flat', not 'full'"),
        ({"merges": ROOT / "tests/formats/1/merges.json"}, "its merges differ"),
    ],
)
def test_a_task_must_have_the_models_tokens(change, message):
    tokens = dataclasses.replace(me.TokenFormat(), **change)
    tasks.register("checked", token_format=tokens)
    task = seqio.get_mixture_or_task(tasks.task_name("checked", token_format=tokens))
    run_checks.check_task(task, ModelSettings(token_format=tokens))
    with pytest.raises(me.InputError, match=f"other tokens than the model: {message}$"):
        run_checks.check_task(task, ModelSettings())


@pytest.mark.parametrize(
    ("script", "lines", "unread"),
    [
        ("train", "", []),
        ("train", "PRESET = 'mt3'", ["PRESET"]),
        ("train", "script.train.total_steps = 5", []),
        ("train", "RATE = 1\nLEARNING_RATE = {'a': [%RATE]}", []),
        ("train", "RATE = 1\nmine.decorated.rate = %RATE", []),
        ("train", "models.TranscriptionModel.predict_batch_with_aux.num_decodes = 2", []),
        ("train", "DATA_SEED = 1\ntrain/utils.DatasetConfig.seed = 2", ["DATA_SEED"]),
        ("evaluate", "EVAL_EXAMPLES = 5", []),
        ("evaluate", "NUM_VELOCITY_BINS = 1", ["NUM_VELOCITY_BINS"]),
        ("evaluate", "utils.DatasetConfig.batch_size = 2", ["DatasetConfig.batch_size"]),
        ("infer", "EVAL_EXAMPLES = 5", ["EVAL_EXAMPLES"]),
    ],
)
def test_bindings_that_nothing_reads(script, lines, unread):
    bindings = {}
    for text in [*gin_text.shipped_texts(script), IMPORTS + lines]:
        bindings |= gin_text.read_bindings(text)
    assert gin_text.script_of(bindings) == script
    assert gin_text.unread(bindings, script) == unread
