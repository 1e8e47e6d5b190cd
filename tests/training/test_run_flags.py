import argparse

import gin
import pytest

import mt3_events as me
from mt3_events.cli import run_flags, train
from mt3_events.cli.main import main
from mt3_events.training import run_plan


@pytest.mark.parametrize(
    ("typed", "binding"),
    [
        ("ENCODING=notes", "ENCODING='notes'"),
        ("Noise.folder = ../noises", "Noise.folder='../noises'"),
        ("ENCODING='notes'", "ENCODING='notes'"),
        ("SKIP_TOO_LONG=True", "SKIP_TOO_LONG=True"),
        ("LEARNING_RATE=.5", "LEARNING_RATE=.5"),
        ("runs.Trainer.num_microbatches=2", "runs.Trainer.num_microbatches=2"),
    ],
)
def test_only_bare_words_and_paths_are_quoted(typed, binding):
    name, value = binding.split("=")
    assert run_plan.plan_run(None, {"MODEL_DIR": "m"}, [typed]).flags[name] == value


def test_several_datasets_make_a_mixture_and_unset_options_bind_nothing():
    parser = argparse.ArgumentParser()
    run_flags.add_arguments(parser)
    args = parser.parse_args(["--model-dir", "m", "--steps", "5"])
    assert run_flags.gin_options(args, ["a", "b"]) == {
        "DATASET": "a_and_b",
        "DATASETS": ["a", "b"],
        "MODEL_DIR": "m",
        "TRAIN_STEPS": 5,
    }


def test_an_input_error_inside_gin_configurables_is_one_clean_line(monkeypatch, capsys):
    @gin.configurable(module=__name__)
    def refuse():
        raise me.InputError("a.json: cannot be read")

    @gin.configurable(module=__name__)
    def run(args):
        refuse()

    with pytest.raises(me.InputError, match="In call to configurable"):
        run(None)
    monkeypatch.setattr(train, "run", run)
    assert main(["train", "mine", "--model-dir", "m"]) == 1
    assert capsys.readouterr().err == "mt3-events train: a.json: cannot be read\n"
