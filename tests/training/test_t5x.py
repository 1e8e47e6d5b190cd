"""The shipped gin files under the real T5X."""

import dataclasses
import json
import os
import shutil

import flax
import gin
import jax
import numpy as np
import pytest

import mt3_events as me
from mt3_events import bpe
from mt3_events.cli.main import main
from mt3_events.training import model_dir
from mt3_events.training.settings import PRESETS, ModelSettings
from tests.support import building
from tests.support.manual import blocks

pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")


def run(*command, cwd=None, **environment):
    done = building.python("-m", *command, cwd=cwd, env=os.environ | environment)
    assert done.returncode == 0, done.stderr[-3000:]
    return done


def t5x(script, config, cwd, environment=None, **macros):
    bindings = [f"--gin.{name}={value!r}" for name, value in macros.items()]
    file = f"--gin_file=mt3_events/gin/{config}.gin"
    return run(f"t5x.{script}", file, *bindings, cwd=cwd, **environment or {})


@pytest.fixture(scope="module")
def data(demo_data):
    return {"DATASET": "small", "DATA_DIR": str(demo_data)}


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    """Four steps on two devices."""
    root = tmp_path_factory.mktemp("run")
    devices = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    done = t5x(
        "train", "tiny", root, devices, **data, MODEL_DIR="m", TRAIN_STEPS=4, EVAL_EXAMPLES=8
    )
    assert "Step 4: small_notes_ties_vb1_validation: Onset F1" in done.stdout
    assert "[2, 1]" in (root / "m/checkpoint_4/state/_sharding").read_text()
    return root / "m"


def test_resuming_with_the_log_mel_in_the_model_and_no_validation(trained, tmp_path):
    shutil.copytree(trained, tmp_path / "m")
    building.piece(tmp_path / "in", "train/a", 0)
    building.build(tmp_path / "in", tmp_path)
    command = (
        "mt3_events train mine --data-dir . --model-dir m --steps 6 --gin LOG_MEL_IN_MODEL=True"
    )
    done = run(*command.split(), cwd=tmp_path)
    assert done.stdout.startswith("Step 6: loss")
    assert "has no validation pieces" in done.stderr
    assert model_dir.find_checkpoint(tmp_path / "m").endswith("checkpoint_6")
    assert "at step 4." in done.stderr
    assert "at step 6 already" in run(*command.split(), cwd=tmp_path).stderr


def test_fine_tuning_with_merges_starts_at_step_0_with_the_weights(
    trained, data, demo_corpus, tmp_path
):
    from mt3_events.training.models import TranscriptionModel
    from mt3_events.training.transcriber import restore

    more = {"CHECKPOINT_PATH": str(trained), "TRAIN_STEPS": 1, "EVAL_EXAMPLES": 1}
    merges = tmp_path / "merges.json"
    assert main(["vocab", "learn", str(demo_corpus), "--out", str(merges)]) == 0
    t5x("train", "tiny", tmp_path, **data, MODEL_DIR="m", MERGES=str(merges), **more)
    assert model_dir.read_settings(tmp_path / "m").merges == bpe.EventMerges.load(merges)
    model = TranscriptionModel(model_dir.read_settings(trained))
    paths = trained / "checkpoint_4", tmp_path / "m/checkpoint_0"
    before, after = (flax.core.unfreeze(restore(model, str(path))) for path in paths)
    jax.tree.map(np.testing.assert_array_equal, bpe.prepare_merged_rows(before, merges), after)


def test_a_recipe_from_gin(data, demo_corpus, tmp_path):
    building.build(
        demo_corpus / "validation", data["DATA_DIR"], "other", validation_share=0, test_share=0
    )
    (recipe,) = [text for kind, text in blocks("docs/sampling.md") if kind == "gin"]
    (tmp_path / "a.gin").write_text(
        recipe.replace("'slakh'", "'small'").replace("'mine'", "'other'")
    )
    command = "mt3_events train mix --config a.gin --model-dir m --steps 2 --gin EVAL_EXAMPLES=1"
    command += " --gin ENCODING=notes_ties"
    done = run(*command.split(), "--data-dir", data["DATA_DIR"], cwd=tmp_path)
    assert "Step 2: small_notes_ties_vb1_validation" in done.stdout
    assert "all of other/piece_08, for small/validation/piece_08" in done.stderr


def test_eval(trained, data, tmp_path):
    t5x("eval", "eval", tmp_path, **data, MODEL_DIR=str(trained), EVAL_OUTPUT_DIR="out")
    (file,) = tmp_path.rglob("small_notes_ties_vb1_test-metrics.jsonl")
    assert {"step": 4}.items() <= json.loads(file.read_text()).items()
    assert 0 <= json.loads(file.read_text())["Onset F1"] < 0.5


def test_an_older_checkpoint_under_mt3s_name_is_scored_and_fine_tuned(trained, data, tmp_path):
    from t5x import adafactor, checkpoints, partitioning, utils

    from mt3_events.training.models import TranscriptionModel

    model = TranscriptionModel(model_dir.read_settings(trained))
    partitioner = partitioning.PjitPartitioner(1)
    optimizer = adafactor.Adafactor(logical_factor_rules=adafactor.standard_logical_factor_rules())
    state = utils.TrainStateInitializer(
        optimizer, model.get_initial_variables, model.input_shapes(1), partitioner
    ).from_scratch(jax.random.PRNGKey(0))
    checkpoints.Checkpointer(state, partitioner, str(tmp_path)).save(state)
    published = (tmp_path / "checkpoint_0").rename(tmp_path / "mt3")
    model_dir.write_settings(published, model.settings)
    files = sorted(published.rglob("*"))

    done = t5x("eval", "eval", tmp_path, **data, MODEL_DIR="mt3", EVAL_OUTPUT_DIR="out")
    assert "Step 0: small_notes_ties_vb1_test: Onset F1" in done.stdout
    more = {"CHECKPOINT_PATH": "mt3/", "TRAIN_STEPS": 1, "EVAL_EXAMPLES": 1}
    assert "Step 1: loss" in t5x("train", "tiny", tmp_path, **data, MODEL_DIR="m", **more).stdout
    assert sorted(published.rglob("*")) == files


def test_infer_and_transcribe_agree(trained, data, demo_corpus, tmp_path):
    t5x(
        "infer",
        "infer",
        tmp_path,
        **data,
        MODEL_DIR=str(trained),
        INFER_OUTPUT_DIR="out",
        BATCH_SIZE=4,
    )
    audio = demo_corpus / "test/piece_10.wav"
    run("mt3_events", "transcribe", audio, "--model-dir", trained, cwd=tmp_path)
    inferred = me.read_midi(tmp_path / "out/midi/test/piece_10.mid")
    assert me.read_midi(tmp_path / "transcriptions/piece_10.mid") == inferred


@pytest.mark.parametrize("name", PRESETS)
def test_the_presets_are_the_gin_files(name, monkeypatch):
    from t5x import train

    monkeypatch.setattr("__main__.train", train.train, raising=False)
    try:
        gin.parse_config_file(f"mt3_events/gin/{name}.gin")
        assert gin.query_parameter("%SETTINGS").scoped_configurable_fn() == PRESETS[name]
    finally:
        gin.clear_config()


@pytest.mark.parametrize("use_orbax", [False, True])
def test_a_checkpoint_of_the_peers_network_gives_its_logits(peer, tmp_path, use_orbax):
    from mt3 import network
    from t5x import adafactor, checkpoints, partitioning, utils

    from mt3_events.training.models import TranscriptionModel
    from mt3_events.training.transcriber import restore

    rng = np.random.default_rng(0)
    batch = {"encoder_input_tokens": rng.normal(size=(2, 16, 512)).astype(np.float32)}
    batch["decoder_target_tokens"] = batch["decoder_input_tokens"] = rng.integers(3, 999, (2, 6))
    ours = TranscriptionModel(ModelSettings(lengths={"inputs": 16, "targets": 6}))
    theirs = TranscriptionModel(ours.settings)
    sizes = {"num_heads": 6, "num_encoder_layers": 8, "num_decoder_layers": 8, "mlp_dim": 1024}
    theirs.module = network.Transformer(
        network.T5Config(1536, mlp_activations=("gelu", "linear"), **sizes)
    )
    partitioner = partitioning.PjitPartitioner(1)
    optimizer = adafactor.Adafactor(logical_factor_rules=adafactor.standard_logical_factor_rules())
    initializer = utils.TrainStateInitializer(
        optimizer, theirs.get_initial_variables, theirs.input_shapes(2), partitioner
    )
    state = initializer.from_scratch(jax.random.PRNGKey(0))
    if use_orbax:
        manager = checkpoints.OrbaxCheckpointManagerInterface(str(tmp_path), state, partitioner)
        manager.save(state)
        manager.close()
    else:
        checkpoints.Checkpointer(state, partitioner, str(tmp_path)).save(state)

    published = (tmp_path / "checkpoint_0").rename(tmp_path / "mt3")
    params = restore(ours, model_dir.find_checkpoint(published))
    assert jax.tree.map(np.shape, params) == jax.tree.map(np.shape, state.params)
    found, expected = (
        jax.jit(m._compute_logits)(p, batch) for m, p in ((ours, params), (theirs, state.params))
    )
    np.testing.assert_allclose(found, expected, atol=1e-5)
    if use_orbax:
        found, expected = (jax.jit(m.predict_batch)(params, batch) for m in (ours, theirs))
        np.testing.assert_array_equal(found, expected)
    with pytest.raises(me.InputError, match="other settings"):
        restore(
            TranscriptionModel(dataclasses.replace(ours.settings, mlp_dim=8)),
            model_dir.find_checkpoint(published),
        )
