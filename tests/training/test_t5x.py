"""The shipped gin files under the real T5X."""

import dataclasses
import hashlib
import json
import os
import re
import shutil

import flax
import jax
import numpy as np
import pytest

import mt3_events as me
from mt3_events import bpe, metrics, sampling, tasks, vocabularies
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.training import evaluation_files, learnt, model_dir, stream_position
from mt3_events.training.settings import ModelSettings
from tests.support import building
from tests.support.manual import blocks
from tests.support.soundfonts import moved_presets, needs_fluidsynth

pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")

from t5x import adafactor, checkpoints, partitioning, utils

from mt3_events.training import batches
from mt3_events.training.decoding.weights import read_weights
from mt3_events.training.models import TranscriptionModel

ONE_STEP = {"TRAIN_STEPS": 1, "EVAL_EXAMPLES": 1}
# The command, with Orbax treating the local disk as it treats a bucket.
AS_ON_A_BUCKET = """
import sys
from orbax.checkpoint._src.path import atomicity, atomicity_defaults
from mt3_events.cli.main import main

def commit_file_last(*args, **options):
    return atomicity.CommitFileTemporaryPath

atomicity_defaults.get_default_temporary_path_class = commit_file_last
atomicity_defaults.get_item_default_temporary_path_class = commit_file_last
sys.exit(main())
"""


def run_module(*command, cwd=None, environment=None):
    done = building.python("-m", *command, cwd=cwd, env=os.environ | (environment or {}))
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def run_t5x(script, config, cwd, environment=None, **macros):
    """Runs one of T5X's scripts with a shipped gin file, and returns its log."""
    file = f"--gin_file=mt3_events/gin/{config}.gin"
    bindings = [f"--gin.{name}={value!r}" for name, value in macros.items()]
    return run_module(f"t5x.{script}", file, *bindings, cwd=cwd, environment=environment).stderr


def restore(model, checkpoint):
    return read_weights(checkpoint, model.settings)


def untrained_state(model):
    optimizer = adafactor.Adafactor(logical_factor_rules=adafactor.standard_logical_factor_rules())
    initializer = utils.TrainStateInitializer(
        optimizer,
        model.get_initial_variables,
        model.input_shapes(1),
        partitioning.PjitPartitioner(1),
    )
    return initializer.from_scratch(jax.random.PRNGKey(0))


def save(state, folder, use_orbax):
    partitioner = partitioning.PjitPartitioner(1)
    if use_orbax:
        manager = checkpoints.OrbaxCheckpointManagerInterface(str(folder), state, partitioner)
        manager.save(state)
        manager.close()
    else:
        checkpoints.Checkpointer(state, partitioner, str(folder)).save(state)


@pytest.fixture(scope="module")
def data(demo_data):
    return {"DATASET": "small", "DATA_DIR": str(demo_data)}


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    """A model directory after four steps on two devices."""
    root = tmp_path_factory.mktemp("run")
    devices = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    log = run_t5x(
        "train", "tiny", root, devices, **data, MODEL_DIR="m", TRAIN_STEPS=4, EVAL_EXAMPLES=8
    )
    assert "Step 4: loss" in log
    assert "does not read" not in log
    assert "Step 4: small_notes_ties_vb1_validation: Onset F1" in log
    assert "(segments: 8, pieces: 2)" in log
    assert len(evaluation_files.read_latest(root / "m").test_sets["small"]) == 2
    assert [music.name for music in learnt.read(root / "m")] == ["small"]
    # The batch is divided in two, and the model is whole.
    assert "[2, 1]" in (root / "m/checkpoint_4/state/_sharding").read_text()
    return root / "m"


@pytest.fixture(scope="module")
def guessing(trained, tmp_path_factory):
    """A model directory whose random weights write only pitches, so that there are notes."""
    settings = dataclasses.replace(
        model_dir.read_settings(trained), encoding="onsets", log_mel_in_model=True
    )
    codec = settings.tokens.codec
    events = [codec.encode_event(me.Event("pitch", pitch)) for pitch in range(48, 84)]
    pitch_tokens = vocabularies.vocabulary_from_codec(codec).encode(events)

    state = untrained_state(TranscriptionModel(settings))
    params = flax.core.unfreeze(state.params)
    output_layer = params["decoder"]["logits_dense"]
    is_pitch = np.isin(np.arange(output_layer["kernel"].shape[1]), pitch_tokens)
    output_layer["kernel"] = jax.numpy.where(is_pitch, output_layer["kernel"], 0)
    params = jax.tree.unflatten(jax.tree.structure(state.params), jax.tree.leaves(params))

    folder = tmp_path_factory.mktemp("guessing")
    save(state.replace_params(params).replace_step(jax.numpy.int32(4)), folder, use_orbax=True)
    model_dir.write_settings(folder, settings)
    return folder


@pytest.fixture(scope="module")
def inferred(guessing, tmp_path_factory):
    """A folder with two test pieces, their dataset `mine`, and what `t5x.infer` makes of it."""
    root = tmp_path_factory.mktemp("inferred")
    # At 16 kHz and 16 bits, so that the dataset stores the very samples of the files.
    building.piece(root / "in", "test/a", 0)
    building.piece(root / "in", "test/b", 1)
    building.build(root / "in", root)
    macros = {"MODEL_DIR": str(guessing), "INFER_OUTPUT_DIR": "out", "BATCH_SIZE": 2}
    run_t5x("infer", "infer", root, DATASET="mine", DATA_DIR=".", **macros)
    return root


def test_resuming_on_a_bucket_with_the_log_mel_in_the_model_and_no_validation(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "m")
    for step in (6, 8):
        unfinished = shutil.copytree(folder / "checkpoint_4", folder / f"checkpoint_{step}")
        (unfinished / "commit_success.txt").unlink()
        (unfinished / "state/commit_success.txt").unlink()
    others = [path for path in folder.rglob("*") if "checkpoint_6" not in path.parts]
    building.piece(tmp_path / "in", "train/a", 0)
    building.build(tmp_path / "in", tmp_path)
    (tmp_path / "as_on_a_bucket.py").write_text(AS_ON_A_BUCKET)

    command = "as_on_a_bucket train mine --data-dir . --model-dir m --steps 6 --checkpoint gone"
    done = run_module(*command.split(), "--gin", "LOG_MEL_IN_MODEL=True", cwd=tmp_path)
    assert done.stdout.startswith("Step 6: loss")
    assert "has no validation pieces" in done.stderr
    assert "at step 4." in done.stderr
    assert "gone is not used" in done.stderr
    assert "- DATASET = 'small'\n  + DATASET = 'mine'" in done.stderr
    assert "does not read" not in done.stderr
    assert model_dir.find_checkpoint(folder).endswith("checkpoint_6")
    assert [path for path in others if not path.exists()] == []
    assert (folder / "earlier_configs/1.gin").read_text() == (trained / "config.gin").read_text()
    assert "\nEVAL_EXAMPLES = 8\n" in (folder / "config.gin").read_text()

    done = run_module("as_on_a_bucket", "train", "mine", "--model-dir", "m", cwd=tmp_path)
    assert "at step 6 already" in done.stderr


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(data, tmp_path):
    """With dropout, mixes, skipped examples, a drawn seed for the data, and other frames."""
    bindings = "DROPOUT_RATE=0.1 MAX_EXAMPLES_PER_MIX=4 PITCH_SHIFT=1 DATA_SEED=None EVAL_PERIOD=2"
    bindings += " HOP_WIDTH=200 NUM_MEL_BINS=40 SAMPLE_RATE=22050"
    bindings += " train.infer_eval_dataset_cfg=None"
    flags = [word for binding in bindings.split() for word in ("--gin", binding)]
    command = ["mt3_events", "train", "small", "--data-dir", data["DATA_DIR"], "--model-dir"]
    printed = run_module(*command, "whole", "--steps", 4, *flags, cwd=tmp_path).stdout
    assert re.match(r"Step 2: loss .* examples a second, 0:\d\d:\d\d left\n", printed)
    shutil.copytree(tmp_path / "whole", tmp_path / "broken")
    shutil.rmtree(tmp_path / "broken/checkpoint_4")  # What a run killed at step 3 leaves.
    assert "at step 2." in run_module(*command, "broken", cwd=tmp_path).stderr

    settings = model_dir.read_settings(tmp_path / "broken")
    assert settings.spectrogram_config == me.SpectrogramConfig(22050, 200, 40)
    model = TranscriptionModel(settings)
    whole, broken = (
        restore(model, f"{tmp_path}/{run}/checkpoint_4") for run in ("whole", "broken")
    )
    jax.tree.map(np.testing.assert_array_equal, whole, broken)

    task = "small_notes_ties_vb1_train"
    shown = run_module("mt3_events", "inspect", task, "--model-dir", "broken", cwd=tmp_path).stdout
    assert "pitch shift of" in shown
    assert "examples of 64 frames" in shown
    building.piece(tmp_path, "a", 0)
    run_module("mt3_events", "transcribe", "a.wav", "--model-dir", "broken", cwd=tmp_path)


def test_hosts_take_the_batches_that_follow_the_last_checkpoint(data, trained, tmp_path):
    tasks.register("small", data["DATA_DIR"])
    name = "small_notes_ties_vb1_train"
    config = utils.DatasetConfig(name, building.LENGTHS, "train", 6, shuffle=True, seed=1)
    folder = shutil.copytree(trained, tmp_path / "m")  # Four steps of eight.
    examples = sampling.Examples(name, seed=1)
    for host in 0, 1:
        converter = TranscriptionModel.FEATURE_CONVERTER_CLS
        batch = next(batches.get_dataset(config, host, 2, converter, str(folder)))
        expected = examples.collate([examples[32 + index] for index in range(host, 6, 2)])
        np.testing.assert_array_equal(batch["decoder_target_tokens"], expected["targets"])
        np.testing.assert_array_equal(batch["encoder_input_tokens"], expected["inputs"])


def test_a_runs_config_gin_with_other_tokens_is_refused_in_one_line(trained):
    command = ["mt3_events", "train", "small", "--config", trained / "config.gin"]
    done = building.python("-m", *command, "--model-dir", trained, "--gin", "ENCODING=onsets")
    assert done.returncode == 1
    assert done.stderr.endswith(
        f"mt3-events train: {trained} holds a model whose encoding is 'notes_ties', not 'onsets'. "
        "Resume it with its own settings, or use a new model directory\n"
    )


def test_fine_tuning_with_merges_starts_at_step_0_with_the_weights(
    trained, data, demo_corpus, tmp_path
):
    merges = tmp_path / "merges.json"
    assert main(["vocab", "learn", str(demo_corpus), "--out", str(merges)]) == 0
    macros = {"MODEL_DIR": "m", "MERGES": str(merges), "CHECKPOINT_PATH": str(trained)}
    run_t5x("train", "tiny", tmp_path, **data, **macros, **ONE_STEP)
    assert stream_position.read(tmp_path / "m")[0].example_at(0) == 0
    assert model_dir.read_settings(tmp_path / "m").merges == bpe.EventMerges.load(merges)

    model = TranscriptionModel(model_dir.read_settings(trained))
    before = flax.core.unfreeze(restore(model, str(trained / "checkpoint_4")))
    after = flax.core.unfreeze(restore(model, str(tmp_path / "m/checkpoint_0")))
    jax.tree.map(np.testing.assert_array_equal, bpe.prepare_merged_rows(before, merges), after)


def test_a_recipe_from_gin(data, demo_corpus, tmp_path):
    building.build(
        demo_corpus / "validation", data["DATA_DIR"], "other", validation_share=0, test_share=0
    )
    (recipe,) = [text for language, text in blocks("docs/sampling.md") if language == "gin"]
    (tmp_path / "a.gin").write_text(
        recipe.replace("'slakh'", "'small'").replace("'mine'", "'other'")
    )
    command = "mt3_events train mix --config a.gin --model-dir m --steps 2 --gin EVAL_EXAMPLES=1"
    command += " --gin ENCODING=notes_ties --gin runs.Trainer.num_microbatches=2"
    done = run_module(*command.split(), "--data-dir", data["DATA_DIR"], cwd=tmp_path)
    assert "Step 2: small_notes_ties_vb1_validation" in done.stdout
    assert "all of other/piece_08, for small/validation/piece_08" in done.stderr
    assert "runs.Trainer.num_microbatches = 2" in (tmp_path / "m/config.gin").read_text()


def test_eval_gives_the_scores_of_the_inferred_segments(guessing, inferred, tmp_path):
    macros = {"MODEL_DIR": str(guessing), "EVAL_OUTPUT_DIR": "out", "BATCH_SIZE": 2}
    run_t5x("eval", "eval", tmp_path, DATASET="mine", DATA_DIR=str(inferred), **macros)
    (scores_file,) = tmp_path.rglob("mine_onsets_vb1_test-metrics.jsonl")
    scores = json.loads(scores_file.read_text())

    (segments_file,) = inferred.glob("out/mine_onsets_vb1_test*-of-00001")
    segments = [json.loads(line) for line in segments_file.read_text().splitlines()]
    tokens = model_dir.read_settings(guessing).tokens
    onset_f1s = []
    for piece in ("test/a", "test/b"):
        events = [segment["est_tokens"] for segment in segments if segment["piece"] == piece]
        estimate = tokens.decode(events, segment_frames=64)
        reference = me.read_midi(inferred / f"in/{piece}.mid")
        onset_f1s.append(metrics.score_notes(reference, estimate)["Onset F1"])
    assert np.mean(onset_f1s) > 0
    assert scores["Onset F1"] == pytest.approx(np.mean(onset_f1s))
    assert scores["step"] == 4


def test_infer_and_transcribe_agree(guessing, inferred, tmp_path):
    options = ["--model-dir", guessing, "--batch-size", 2]
    done = run_module(
        "mt3_events", "transcribe", inferred / "in/test/b.wav", *options, cwd=tmp_path
    )
    notes = me.read_midi(tmp_path / "transcriptions/b.mid")
    assert len(set(notes.pitch)) > 1
    assert notes == me.read_midi(inferred / "out/midi/test/b.mid")
    # The model never writes EOS, and each segment's notes begin where the segment does.
    assert f"{len(set(notes.start))} segments were cut" in done.stderr


def test_infer_runs_again_with_overwrite(guessing, inferred, tmp_path):
    shutil.copytree(inferred / "out", tmp_path / "out")
    midi_file = tmp_path / "out/midi/test/a.mid"
    midi_file.write_bytes(b"edited")
    macros = {"MODEL_DIR": str(guessing), "INFER_OUTPUT_DIR": "out", "BATCH_SIZE": 2}
    macros |= {"OVERWRITE": True, "ENCODING": "notes"}
    log = run_t5x("infer", "infer", tmp_path, DATASET="mine", DATA_DIR=str(inferred), **macros)
    assert re.findall(r"(\S+) is set, but", log) == ["ENCODING"]
    assert midi_file.read_bytes() == (inferred / "out/midi/test/a.mid").read_bytes()


def test_an_older_checkpoint_under_mt3s_name_is_scored_and_fine_tuned(trained, data, tmp_path):
    model = TranscriptionModel(model_dir.read_settings(trained))
    save(untrained_state(model), tmp_path, use_orbax=False)
    published = (tmp_path / "checkpoint_0").rename(tmp_path / "mt3")
    model_dir.write_settings(published, model.settings)
    files = sorted(published.rglob("*"))

    log = run_t5x("eval", "eval", tmp_path, **data, MODEL_DIR="mt3", EVAL_OUTPUT_DIR="out")
    assert "Step 0: small_notes_ties_vb1_test: Onset F1" in log
    assert "does not read" not in log
    macros = {"MODEL_DIR": "m", "CHECKPOINT_PATH": "mt3/"}
    assert "Step 1: loss" in run_t5x("train", "tiny", tmp_path, **data, **macros, **ONE_STEP)
    assert sorted(published.rglob("*")) == files


def logits(model, params, frames, tokens):
    def forward(params):
        return model.module.apply({"params": params}, frames, tokens, tokens, enable_dropout=False)

    return jax.jit(forward)(params)


@pytest.mark.parametrize("use_orbax", [False, True])
def test_a_checkpoint_of_the_peers_network_gives_its_logits(peer, tmp_path, use_orbax):
    from mt3 import network

    ours = TranscriptionModel(ModelSettings(lengths={"inputs": 16, "targets": 6}))
    theirs = TranscriptionModel(ours.settings)
    sizes = {"num_heads": 6, "num_encoder_layers": 8, "num_decoder_layers": 8, "mlp_dim": 1024}
    theirs.module = network.Transformer(
        network.T5Config(1536, mlp_activations=("gelu", "linear"), **sizes)
    )
    state = untrained_state(theirs)
    save(state, tmp_path, use_orbax)
    published = (tmp_path / "checkpoint_0").rename(tmp_path / "mt3")
    checkpoint = model_dir.find_checkpoint(published)
    params = restore(ours, checkpoint)
    assert jax.tree.map(np.shape, params) == flax.core.unfreeze(
        jax.tree.map(np.shape, state.params)
    )

    rng = np.random.default_rng(0)
    frames = rng.normal(size=(2, 16, 512)).astype(np.float32)
    tokens = rng.integers(3, 999, (2, 6))
    np.testing.assert_allclose(
        logits(ours, params, frames, tokens),
        logits(theirs, state.params, frames, tokens),
        atol=1e-5,
    )
    if use_orbax:  # Decoding is slow, and does not depend on the checkpoint's format.
        batch = {"encoder_input_tokens": frames, "decoder_input_tokens": tokens}
        np.testing.assert_array_equal(
            jax.jit(ours.predict_batch)(params, batch), jax.jit(theirs.predict_batch)(params, batch)
        )

    narrower = TranscriptionModel(dataclasses.replace(ours.settings, mlp_dim=8))
    with pytest.raises(me.InputError, match="other settings"):
        restore(narrower, checkpoint)


def test_pretraining_on_midi_alone_and_then_training_with_the_preset(data, tmp_path, capsys):
    (tmp_path / "midi/train").mkdir(parents=True)
    for seed in range(3):
        me.write_midi(synthetic.compose(seed, bars=8), tmp_path / f"midi/train/{seed}.mid")
    building.build(tmp_path / "midi", tmp_path, "midi")
    pretrain = "mt3_events pretrain midi --data-dir . --model-dir pre --gin CUT_PADDING=False"
    for steps in (1, 2):
        done = run_module(*pretrain.split(), "--steps", steps, cwd=tmp_path)
        assert f"Step {steps}: loss" in done.stdout
        assert "does not read" not in done.stderr
    pre = str(tmp_path / "pre")
    assert main(["train", "small", "--model-dir", pre]) == 1
    assert "holds a run of `pretrain`" in capsys.readouterr().err
    assert main(["evaluate", "small", "--data-dir", data["DATA_DIR"], "--model-dir", pre]) == 1
    assert "only pre-trained" in capsys.readouterr().err

    train = "mt3_events train small --model-dir m --checkpoint pre --augmentation recording"
    train += " --steps 1 --gin EVAL_EXAMPLES=1 --gin CUT_PADDING=False"
    done = run_module(*train.split(), "--data-dir", data["DATA_DIR"], cwd=tmp_path)
    assert "does not read" not in done.stderr
    model = TranscriptionModel(model_dir.read_settings(pre))
    first_weights = restore(model, f"{tmp_path}/m/checkpoint_0")
    pretrained = restore(model, f"{pre}/checkpoint_2")
    jax.tree.map(np.testing.assert_array_equal, pretrained, first_weights)
    inspect = "mt3_events inspect small_notes_ties_vb1_train --model-dir m"
    assert "level changed by" in run_module(*inspect.split(), cwd=tmp_path).stdout


@needs_fluidsynth
def test_a_run_renders_its_midi_and_records_its_soundfonts(tmp_path, capsys):
    for seed, split in enumerate(["train", "validation", "test"]):
        (tmp_path / "midi" / split).mkdir(parents=True)
        me.write_midi(synthetic.compose(seed, bars=2), tmp_path / f"midi/{split}/{seed}.mid")
    building.build(tmp_path / "midi", tmp_path, "midi")
    soundfont = moved_presets(tmp_path / "a.sf2", {})
    train = "mt3_events train midi --data-dir . --model-dir m --config pitched --batch-size 2"
    done = run_module(*train.split(), "--soundfont", "a.sf2", "--steps", 1, cwd=tmp_path)
    assert "midi_onsets_ss25vb1_validation: Onset F1" in done.stdout
    (phase,) = stream_position.read(tmp_path / "m")
    assert phase.soundfonts == {str(soundfont): hashlib.sha256(soundfont.read_bytes()).hexdigest()}
    assert main(f"evaluate midi --data-dir {tmp_path} --model-dir {tmp_path}/m".split()) == 0
    assert "Pieces scored: 1" in capsys.readouterr().out

    moved_presets(soundfont, {(0, 0): (1, 0), (1, 0): (0, 0)})
    assert "The data has changed" in run_module(*train.split(), "--steps", 2, cwd=tmp_path).stderr
