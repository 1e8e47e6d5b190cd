import numpy as np
import pytest
import soundfile

import mt3_events as me


def burst(rate, channels=1):
    """Two seconds, with a tone from 0.5 s to 1 s."""
    time = np.arange(2 * rate) / rate
    tone = 0.5 * np.sin(2 * np.pi * 440 * time) * ((time >= 0.5) & (time < 1))
    return np.tile(tone[:, None], channels)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_U8", 8000, 1),
        ("a.wav", "PCM_16", 44100, 2),
        ("a.wav", "PCM_24", 96000, 6),
        ("a.wav", "FLOAT", 16000, 1),
        ("a.flac", "PCM_16", 48000, 2),
        ("a.aiff", "PCM_16", 22050, 1),
        ("a.ogg", "VORBIS", 44100, 2),
        ("a.mp3", "MPEG_LAYER_III", 44100, 2),
    ],
)
def test_formats_stay_aligned(tmp_path, name, subtype, rate, channels):
    soundfile.write(tmp_path / name, burst(rate, channels), rate, subtype)
    samples = me.read_audio(tmp_path / name)
    assert (samples.dtype, samples.shape) == (np.float32, (32000,))
    # A shift of one sample would give 0.03.
    assert np.std(samples - burst(16000)[:, 0]) < 0.01


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.aiff", "a.ogg", "a.mp3"])
def test_cut_files_are_refused(tmp_path, name):
    path = tmp_path / name
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, 200_000), 44100)
    assert len(me.read_audio(path)) == pytest.approx(200_000 * 16000 / 44100, abs=1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(me.InputError, match=f"{name}: cannot be read as audio"):
        me.read_audio(path)


def test_a_wav_file_written_to_a_pipe_is_read(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, burst(16000), 16000)
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 4 + data[8:40] + b"\xff" * 4 + data[44:])
    assert len(me.read_audio(path)) == 32000


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [([0, np.nan], 16000, "NaN"), ([], 16000, "no samples"), ([0] * 30000, 1, "length limit")],
)
def test_refusals(tmp_path, samples, rate, cause):
    soundfile.write(tmp_path / "a.wav", np.array(samples, float), rate, "FLOAT")
    with pytest.raises(me.InputError, match=f"a.wav.*{cause}"):
        me.read_audio(tmp_path / "a.wav")
