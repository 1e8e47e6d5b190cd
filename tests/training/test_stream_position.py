import pytest

import mt3_events as me
from mt3_events.training import stream_position


def resume(folder, step, batch_size):
    phases = stream_position.read(folder, up_to_step=step)
    phase = stream_position.next_phase(phases, step, "task", 0, batch_size)
    stream_position.write(folder, phases, phase)
    return phase.first_example


def test_a_run_goes_on_with_the_first_example_that_it_has_not_seen(tmp_path):
    stops = [(0, 8), (10, 8), (20, 2), (20, 4), (30, 4)]
    assert [resume(tmp_path, *stop) for stop in stops] == [0, 80, 160, 160, 200]
    assert [(phase.step, phase.batch_size) for phase in stream_position.read(tmp_path)] == [
        (0, 8),
        (20, 4),
    ]
    # The later checkpoints have been deleted.
    assert [resume(tmp_path, 10, 8), resume(tmp_path, 30, 8)] == [80, 240]


def test_weights_that_bring_their_step_start_the_stream_there(tmp_path):
    resume(tmp_path, 0, 8)
    stream_position.set_first_step(tmp_path, 1000)
    assert resume(tmp_path, 1010, 8) == 80


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "cannot be read"), ('{"format_version": 2}', "upgrade mt3_events")]
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, text, cause):
    (tmp_path / "stream.json").write_text(text)
    with pytest.raises(me.InputError, match=f"stream.json.*{cause}"):
        stream_position.read(tmp_path)
