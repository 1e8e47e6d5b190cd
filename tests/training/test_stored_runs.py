"""A run and scores that commit 573d966 wrote still open, and the run resumes as it was set.

The run took two steps of 8 examples, with `--augmentation recording --gin DATA_SEED=None --gin
GAIN_DB=3`, and two more with `--batch-size 2 --gin LEARNING_RATE=0.002`. Its weights are not kept.
"""

import json
import pathlib
import shutil

import gin
import numpy as np
import pytest

from mt3_events import sampling
from mt3_events.augmentation import Augmentation
from mt3_events.cli.main import main
from mt3_events.metrics import results
from mt3_events.training import gin_values, model_dir, run_plan, saved_config, stream_position

SAMPLES = pathlib.Path(__file__).parents[1] / "formats/573d966"
TASK = "small_notes_ties_ms1vb1_train"
SEED = 1840928169


@pytest.fixture
def run(tmp_path):
    folder = shutil.copytree(SAMPLES / "run", tmp_path / "run")
    (folder / "checkpoint_4/state").mkdir(parents=True)
    return str(folder)


def resume(run, config=None, **options):
    """Configures gin as `mt3-events train small` does."""
    pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")
    from mt3_events.training import launch

    launch.configure(run_plan.plan_run(config, {"DATASET": "small", "MODEL_DIR": run, **options}))


def test_the_settings_and_the_place_in_the_stream(run):
    settings = model_dir.read_settings(run)
    assert (settings.emb_dim, settings.spectrogram_config.num_mel_bins) == (4, 16)
    last_phase = stream_position.read(run)[-1]
    assert (last_phase.task, last_phase.seed, last_phase.example_at(4)) == (TASK, SEED, 20)
    plan = run_plan.plan_run(None, {"DATASET": "small", "MODEL_DIR": run})
    assert (plan.files, plan.saved.file.name) == ([], "config.2.gin")


def test_it_resumes_with_its_model_on_the_next_batch(run, demo_data):
    resume(run, DATA_DIR=str(demo_data))
    model = gin_values.script_argument("model")
    assert model.settings == model_dir.read_settings(run)
    assert gin_values.bound_value("%LEARNING_RATE") == 0.002

    get_dataset = gin_values.script_argument("get_dataset_fn")
    dataset_config = gin_values.script_argument("train_dataset_cfg")
    batch = next(get_dataset(dataset_config, 0, 1, model.FEATURE_CONVERTER_CLS))
    examples = sampling.Examples(
        TASK,
        data_dir=demo_data,
        inputs_length=model.settings.lengths["inputs"],
        targets_length=model.settings.lengths["targets"],
        seed=SEED,
        augmentation=Augmentation(gain_db=3, preset="recording"),
        skip_too_long=True,
        spectrogram_config=model.settings.spectrogram_config,
    )
    for row, index in enumerate([20, 21]):
        expected = examples[index]
        targets = batch["decoder_target_tokens"][row]
        np.testing.assert_array_equal(targets[targets > 0], expected["targets"])
        np.testing.assert_array_equal(batch["encoder_input_tokens"][row], expected["inputs"])


def test_its_flags_still_override_a_file(run):
    resume(run, "tiny")
    names = ["%BATCH_SIZE", "%LEARNING_RATE", "%GAIN_DB", "Augmentation.preset", "%EVAL_PERIOD"]
    assert list(map(gin_values.bound_value, names)) == [2, 0.002, 3, "recording", 1000]


def test_a_change_leaves_one_config_and_keeps_the_earlier_two(run, caplog):
    resume(run, TRAIN_STEPS=6)
    saved_config.write(run, gin.config_str(), step=4)
    assert caplog.messages[-1].splitlines()[1:] == ["  - TRAIN_STEPS = 4", "  + TRAIN_STEPS = 6"]
    assert saved_config.read(run).file.name == "config.gin"
    for kept, stored in ("1.gin", "config.gin"), ("2.gin", "config.2.gin"):
        kept_file = pathlib.Path(run, "earlier_configs", kept)
        assert kept_file.read_text() == (SAMPLES / "run" / stored).read_text()


@pytest.mark.parametrize("name", ["scores/saved.json", "run"])
def test_scores_can_be_compared(name, capsys):
    assert main(["compare", str(SAMPLES / name), str(SAMPLES / name), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["Onset F1"]["num_pieces"] == 2


def test_saved_scores_keep_their_values():
    scores = results.load(SAMPLES / "scores/saved.json")
    assert scores["piece_1"]["Onset F1"] == pytest.approx(0.9)
