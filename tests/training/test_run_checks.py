import dataclasses

import pytest
import seqio

import mt3_events as me
from mt3_events import tasks
from mt3_events.training import run_checks
from mt3_events.training.settings import ModelSettings
from tests.support.manual import ROOT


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
