"""Sound stays at its time in files that were streamed, cut or filmed."""

import shlex
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

import mt3_events as me

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
PICTURE = "-f lavfi -i color=size=16x16:duration=10 -itsoffset 0.5 -i a.wav -c:v mpeg4"


@pytest.mark.parametrize(
    ("commands", "second"),
    [
        ("-i a.wav -af \"aselect='not(between(t,4,4.999))'\" -c:a libopus b.webm", 8),
        ("-i a.wav -output_ts_offset 100 b.opus", 8),
        ("-i a.wav -output_ts_offset 100 b.webm", 8),
        ("-i a.wav -output_ts_offset 100 b.mka", 8),
        ("-i a.wav a.mp3; -ss 3 -i a.mp3 -c copy b.mp3", 4.93),
        (f"{PICTURE} -c:a libopus b.mkv", 8.5),
        (f"{PICTURE} -c:a pcm_s16le b.mov", 8.5),
    ],
)
def test_a_tone_is_heard_at_its_time(tmp_path, commands, second):
    time = np.arange(441_000) / 44100
    soundfile.write(tmp_path / "a.wav", 0.5 * np.sin(3000 * time) * (time > 8), 44100)
    for command in commands.split("; "):
        subprocess.run(["ffmpeg", "-v", "error", *shlex.split(command)], cwd=tmp_path, check=True)
    (file,) = tmp_path.glob("b.*")
    assert np.argmax(me.read_audio(file) > 0.2) / 16000 == pytest.approx(second, abs=0.03)
