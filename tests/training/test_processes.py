"""The manual's run of two T5X processes, joined by `jax.distributed` on this machine."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import time
import types

import jax
import numpy as np
import pytest

from mt3_events.training import model_dir, stream_position
from mt3_events.training.decoding.weights import read_weights
from mt3_events.training.evaluation_files import read_latest
from tests.support.manual import blocks

pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")

MACROS = ["EVAL_PERIOD=2", "EVAL_STEPS=1", "EVAL_EXAMPLES=4", "CUT_PADDING=False", "DATA_SEED=None"]
PATIENCE_SECONDS = 300


@contextlib.contextmanager
def running(command, log, data_dir):
    """Starts a shell command, and kills it with its children at the end."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "TFDS_DATA_DIR": str(data_dir)}
    with log.open("w") as file:
        process = subprocess.Popen(
            ["bash", "-c", command],
            cwd=log.parent,
            env=environment,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def command_of_the_manual():
    (command,) = [text for language, text in blocks("docs/training.md") if language == "bash"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        free_port = server.getsockname()[1]
    macros = " ".join(f"--gin.{macro}" for macro in MACROS)
    command = command.replace("tiny.gin", f"tiny.gin {macros}").replace("'mine'", "'small'")
    return command.replace("29500", str(free_port))


@pytest.fixture(scope="module")
def runs(demo_data, tmp_path_factory):
    """A run of two processes that is killed and resumed by one, and an unbroken run of one."""
    root = tmp_path_factory.mktemp("processes")
    logs = {name: root / f"{name}.log" for name in ("two", "resumed", "unbroken")}
    with running(command_of_the_manual(), logs["two"], demo_data) as process:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while "Step 4: loss" not in logs["two"].read_text() or not any(root.glob("*/*/*-2.json")):
            assert process.poll() is None, logs["two"].read_text()[-3000:]
            assert time.monotonic() < deadline, logs["two"].read_text()[-3000:]
            time.sleep(0.1)
    killed_at = max(model_dir.whole_checkpoints(root / "model"))
    (phase,) = stream_position.read(root / "model")

    train = f"python -m mt3_events train small --steps {killed_at + 2}"
    flags = " ".join(f"--gin {macro}" for macro in [*MACROS, f"DATA_SEED={phase.seed}"])
    with (
        running(f"{train} --model-dir model", logs["resumed"], demo_data) as resumed,
        running(f"{train} --model-dir unbroken {flags}", logs["unbroken"], demo_data) as unbroken,
    ):
        assert resumed.wait(PATIENCE_SECONDS) == 0, logs["resumed"].read_text()[-3000:]
        assert unbroken.wait(PATIENCE_SECONDS) == 0, logs["unbroken"].read_text()[-3000:]
    texts = {name: log.read_text() for name, log in logs.items()}
    return types.SimpleNamespace(root=root, killed_at=killed_at, **texts)


def losses(log):
    return {int(step): float(loss) for step, loss in re.findall(r"Step (\d+): loss (\S+)", log)}


def test_two_processes_have_the_losses_of_one(runs):
    assert "Process ID: 1" in runs.two
    for step in 2, 4:
        assert losses(runs.two)[step] == pytest.approx(losses(runs.unbroken)[step], abs=0.0015)


def test_two_processes_score_each_piece_as_one_does(runs, tmp_path):
    scores = {}
    for run in "model", "unbroken":
        (file,) = runs.root.glob(f"{run}/inference_eval/*-pieces-2.json")
        (tmp_path / run).mkdir()
        (tmp_path / run / file.name).symlink_to(file)
        scores[run] = read_latest(tmp_path / run).test_sets["small"]
    assert len(scores["model"]) == 2
    assert scores["model"] == scores["unbroken"]


def test_only_one_of_them_reports(runs):
    assert runs.two.count("Step 2: loss") == 1
    assert runs.two.count("Step 2: small_notes_ties_vb1_validation") == 1


def test_a_killed_run_of_two_resumes_as_one_and_ends_as_an_unbroken_run(runs):
    assert f"at step {runs.killed_at}." in runs.resumed
    last_step = runs.killed_at + 2
    expected = losses(runs.unbroken)[last_step]
    assert losses(runs.resumed) == {last_step: pytest.approx(expected, abs=0.0015)}

    settings = model_dir.read_settings(runs.root / "model")
    resumed, unbroken = (
        read_weights(f"{runs.root}/{run}/checkpoint_{last_step}", settings)
        for run in ("model", "unbroken")
    )
    # Two processes sum a gradient in another order. A step moves a weight by about 1e-4 or more.
    differences = jax.tree.map(lambda a, b: np.abs(a - b).mean(), resumed, unbroken)
    assert max(jax.tree.leaves(differences)) < 1e-6
