import io

import numpy as np
import pytest
import soundfile
import soxr

import mt3_events as me
from mt3_events.audio import audio_files
from mt3_events.base import remarks
from tests.audio.encoding import KINDS, encoded

WITH_UNKNOWN_DELAY = ("headerless.mp3", "a.aac", "a.wma")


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
    # FFmpeg misplaces the end of a Vorbis file whose sound fits in one page.
    slack = 50 if subtype == "VORBIS" else 0
    assert (samples.dtype, samples.ndim) == (np.float32, 1)
    assert len(samples) == pytest.approx(32000, abs=slack)
    # A shift of one sample would give 0.03.
    assert np.std(samples - burst(16000)[: len(samples), 0]) < 0.01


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


def read(data):
    """Returns the samples of a file's bytes, and the warnings."""
    with remarks.collecting() as collected:
        samples = audio_files.read_audio_bytes(io.BytesIO(data), "name")
    return samples, [text for _, text in collected.warnings]


def assert_is_burst(samples):
    assert 32000 <= len(samples) < 33200  # Some codecs fill their last frame.
    assert np.std(samples[:32000] - burst(16000)[:, 0]) < 0.015


def noise(num_samples, channels=1):
    return np.random.default_rng(0).uniform(-0.5, 0.5, (num_samples, channels))


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (44100, 2), (8000, 3), (96000, 6)])
@pytest.mark.parametrize(
    ("kind", "subtype", "endian"),
    [
        *(("WAV", subtype, "FILE") for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32")),
        *(("WAV", subtype, "FILE") for subtype in ("FLOAT", "DOUBLE", "ULAW")),
        *(("FLAC", subtype, "FILE") for subtype in ("PCM_S8", "PCM_16", "PCM_24")),
        ("WAVEX", "PCM_24", "FILE"),
        ("WAV", "PCM_24", "BIG"),
    ],
)
def test_lossless_files_equal_soundfile_bit_for_bit(kind, subtype, endian, rate, channels):
    file = io.BytesIO()
    num_samples = 140_001 if channels == 2 else 5001  # The first is more than one block.
    soundfile.write(file, noise(num_samples, channels), rate, subtype, endian, kind)
    decoded, _ = soundfile.read(io.BytesIO(file.getvalue()), dtype="float32", always_2d=True)
    expected = sum(channel * np.float32(1 / channels) for channel in decoded.T)
    if rate != 16000:
        expected = soxr.resample(expected, rate, 16000)
    np.testing.assert_array_equal(read(file.getvalue())[0], expected)


@pytest.mark.parametrize("name", [name for name in KINDS if name not in WITH_UNKNOWN_DELAY])
def test_each_kind_is_read_with_no_lag(tmp_path, caplog, name):
    path = tmp_path / name
    path.write_bytes(encoded(name, burst(48000, 2), 48000))
    samples = me.read_audio(path)
    assert_is_burst(samples)
    assert path.suffix in audio_files.AUDIO_SUFFIXES
    assert audio_files.audio_length(path) == pytest.approx(len(samples), abs=1000)
    assert np.array_equal(np.concatenate(list(audio_files.stream_audio(path, 5000))), samples)
    assert not caplog.records


@pytest.mark.parametrize(
    "name",
    ["a.wav", "adpcm.wav", "a.rf64", "a.w64", "a.aiff", "a.caf", "a.flac", "a.mp3", "a.webm"],
)
def test_files_written_to_a_pipe_are_read_whole(name):
    samples, _ = read(encoded(name, burst(48000), 48000, to_pipe=True))
    assert_is_burst(samples)


def test_a_tone_of_variable_bit_rate_is_steady():
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(4 * 44100) / 44100)
    samples, _ = read(encoded("a.mp3", tone[:, None], 44100))
    assert samples.reshape(-1, 400).std(axis=1) == pytest.approx(tone.std(), rel=0.05)


@pytest.mark.parametrize(
    ("name", "rate", "delay"),
    [("headerless.mp3", 44100, 25), ("headerless.mp3", 16000, 69), ("a.aac", 44100, 23)],
)
def test_an_unrecorded_delay_is_taken_off_and_named(name, rate, delay):
    samples, (warning,) = read(encoded(name, burst(rate), rate))
    assert_is_burst(samples)
    assert f"{delay} ms" in warning


def test_wma_warns_of_its_delay():
    _, (warning,) = read(encoded("a.wma", burst(44100), 44100))
    assert "50 ms early" in warning


@pytest.mark.parametrize("name", [name for name in KINDS if name != "headerless.mp3"])
def test_each_kind_is_refused_when_cut(name):
    data = encoded(name, noise(72000), 48000)
    with pytest.raises(me.InputError, match=r"name: .*cut short"):
        read(data[: len(data) * 6 // 10])


@pytest.mark.parametrize("name", ["a.flac", "a.opus"])
def test_damage_in_the_middle_is_refused(name):
    data = bytearray(encoded(name, noise(144000), 48000))
    data[len(data) // 2] ^= 0xFF
    with pytest.raises(me.InputError, match="damaged"):
        read(data)


@pytest.mark.parametrize(
    "name", ["a.mp3", "headerless.mp3", "untagged.mp3", "a.wav", "a.w64", "a.caf", "a.m4a"]
)
def test_joined_files_are_refused(name):
    with pytest.raises(me.InputError, match=r"two files .*joined"):
        read(2 * encoded(name, burst(16000), 16000))


@pytest.mark.parametrize("name", ["a.opus", "a.flac", "a.aac"])
def test_joined_streams_are_both_read(name):
    samples, _ = read(2 * encoded(name, burst(48000), 48000))
    assert len(samples) == pytest.approx(64000, abs=1000)


@pytest.mark.parametrize("name", ["a.mp3", "a.wav", "a.flac"])
def test_tags_around_a_file_are_no_damage(name):
    before = b"ID3\3\0\0\0\0\1\0" + bytes(128)
    after = b"TAG" + bytes(125)
    if name == "a.mp3":
        picture = np.random.default_rng(0).bytes(100_000)
        after = b"APETAGEX" + picture + after
    samples, _ = read(before + encoded(name, burst(44100), 44100) + after)
    assert_is_burst(samples)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3"])
def test_channels_that_cancel_give_one_of_them(name):
    samples, (warning,) = read(encoded(name, burst(48000, 2) * [1, -1], 48000))
    assert_is_burst(samples)
    assert "cancel" in warning


def test_a_passage_that_cancels_is_still_averaged():
    sound = np.tile(noise(300_000), 2)
    sound[:140_000, 1] *= -1
    samples, warnings = read(encoded("a.flac", sound, 16000))
    np.testing.assert_allclose(samples, sound.mean(axis=1), atol=1e-4)
    assert not warnings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.wav", "ffconcat version 1.0\nfile a.aac\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.aac\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_file_that_names_another_is_refused(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.aac").write_bytes(encoded("a.aac", burst(16000), 16000))
    (tmp_path / name).write_text(text)
    with pytest.raises(me.InputError, match="no known audio format"):
        me.read_audio(name)


def test_a_name_with_a_colon_is_only_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.flac").write_bytes(encoded("a.flac", noise(100), 16000))
    (tmp_path / "concat:a.flac").write_bytes(encoded("a.flac", burst(16000), 16000))
    assert_is_burst(me.read_audio("concat:a.flac"))


def test_the_length_limit_holds_where_no_length_is_stated():
    with pytest.raises(me.InputError, match="length limit"):
        read(encoded("a.caf", noise(30000), 1, to_pipe=True))


def test_an_empty_file_is_called_empty():
    with pytest.raises(me.InputError, match="it is empty"):
        read(b"")


def test_another_rate_for_another_spectrogram(tmp_path):
    soundfile.write(tmp_path / "a.wav", burst(44100), 44100)
    assert np.std(me.read_audio(tmp_path / "a.wav", 22050) - burst(22050)[:, 0]) < 0.01
