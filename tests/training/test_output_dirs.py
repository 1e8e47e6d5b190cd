import pytest
from etils import epath

import mt3_events as me
from mt3_events.training import model_dir, output_dirs
from mt3_events.training.settings import PRESETS


def test_marks_and_chunks_last_only_while_the_origin_is_the_same(tmp_path, caplog):
    folder = epath.Path(tmp_path)
    output_dirs.renew_results(folder, "a_test", {"checkpoint": "checkpoint_4"})
    mark = folder / "a_test-predict.jsonl-00000-of-00001.COMPLETED"
    chunks = folder / "tmp-a_test-00000-of-00001"
    other_mark = folder / "b_test-predict.jsonl-00000-of-00001.COMPLETED"
    mark.touch()
    other_mark.touch()
    chunks.mkdir()

    output_dirs.renew_results(folder, "a_test", {"checkpoint": "checkpoint_4"})
    assert "not made again" in caplog.text
    assert [path.exists() for path in (mark, chunks, other_mark)] == [True, True, True]
    output_dirs.renew_results(folder, "a_test", {"checkpoint": "checkpoint_8"})
    assert [path.exists() for path in (mark, chunks, other_mark)] == [False, False, True]


def test_a_runs_config_gin_is_safe_from_eval_and_infer(tmp_path):
    model_dir.write_settings(tmp_path, PRESETS["mt3"])
    (tmp_path / "config.gin").write_text("BATCH_SIZE = 2")
    output_dirs.summarize_eval(str(tmp_path), None, 0)
    assert (tmp_path / "config.gin").read_text() == "BATCH_SIZE = 2"
    with pytest.raises(me.InputError, match="holds a training run"):
        output_dirs.claim_for_inference(str(tmp_path))


def test_eval_drops_a_list_of_checkpoints_that_t5x_cannot_read(tmp_path):
    (tmp_path / "eval.a.ckpt").write_text("/my models/checkpoint_4")
    (tmp_path / "eval.b.ckpt").write_text("/models/checkpoint_4\n/models/checkpoint_8")
    output_dirs.summarize_eval(str(tmp_path), None, 0)
    assert [file.name for file in tmp_path.glob("*.ckpt")] == ["eval.b.ckpt"]
