"""Encodes audio files for tests, with PyAV."""

import io

import av
import numpy as np

# A name, with FFmpeg's container, its encoder and the container's options.
KINDS = {
    "a.wav": ("wav", "pcm_s16le", {}),
    "adpcm.wav": ("wav", "adpcm_ms", {}),
    "a.rf64": ("wav", "pcm_s24le", {"rf64": "always"}),
    "a.w64": ("w64", "pcm_s16le", {}),
    "a.aiff": ("aiff", "pcm_s16be", {}),
    "a.aifc": ("aiff", "pcm_f32be", {}),
    "a.caf": ("caf", "pcm_s16le", {}),
    "a.au": ("au", "pcm_s16be", {}),
    "a.flac": ("flac", "flac", {}),
    "a.wv": ("wv", "wavpack", {}),
    "a.opus": ("opus", "libopus", {}),
    "a.webm": ("webm", "libopus", {}),
    "a.mp3": ("mp3", "libmp3lame", {}),
    "headerless.mp3": ("mp3", "libmp3lame", {"write_xing": "0"}),
    "untagged.mp3": ("mp3", "libmp3lame", {"id3v2_version": "0"}),
    "a.m4a": ("ipod", "aac", {}),
    "alac.m4a": ("ipod", "alac", {}),
    "a.aac": ("adts", "aac", {}),
    "a.wma": ("asf", "wmav2", {}),
}


class _Pipe:
    """Takes bytes, and cannot seek."""

    def __init__(self, file):
        self.write = file.write


def encoded(name, samples, rate, to_pipe=False):
    """Returns the bytes of a file of one of the KINDS. The samples are [time, 1 or 2]."""
    container_format, codec, options = KINDS[name]
    layout = "mono" if samples.shape[1] == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.T, "f4"), "fltp", layout)
    frame.sample_rate = rate
    frame.pts = 0
    file = io.BytesIO()
    target = _Pipe(file) if to_pipe else file
    with av.open(target, "w", container_format, container_options=dict(options)) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        if codec == "libmp3lame":  # A variable bit rate, from which no length can be guessed.
            stream.options = {"flags": "+qscale", "global_quality": "236"}
        else:
            stream.bit_rate = 96000
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()
