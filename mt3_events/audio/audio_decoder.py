"""Decodes an audio file with FFmpeg, through PyAV, at its own rate and with its own channels."""

import contextlib
import dataclasses
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import av
import numpy as np

from mt3_events.audio import containers, timestamps

# Playlists and concat lists are left out, and no protocol is allowed, so that a file cannot make
# FFmpeg open a connection or another file.
_OPEN_OPTIONS = {
    "format_whitelist": (
        "wav,w64,aiff,caf,flac,wv,au,ircam,nistsphere,voc,ogg,mp3,aac,mov,matroska,asf"
    ),
    "protocol_whitelist": "none",
}
_BLOCK_SAMPLES = 1 << 17
_SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
_PCM_SAMPLE_BYTES = {
    "pcm_u8": 1,
    "pcm_alaw": 1,
    "pcm_mulaw": 1,
    "pcm_s16le": 2,
    "pcm_s24le": 3,
    "pcm_s32le": 4,
    "pcm_f32le": 4,
    "pcm_f64le": 8,
}
# The formats that state their length, and how much less a whole file may hold. FFmpeg gives a
# length for the others too, but it can be a guess from the bit rate.
_SLACK_SECONDS = {"flac": 1e-6, "wv": 1e-6, "au": 1e-6, "ogg": 0.1, "mov": 0.1, "matroska": 0.1}
_FORMATS_WITH_TIMES = ("matroska", "mov")  # In Ogg, a jump in time is a lost page: damage.
# Encoders disagree on whether an MP3 header counts itself.
_SLACK_MP3_FRAMES = 2
_MOST_DELAY_FRAMES = 4  # The decoder leaves out the frames of the delay that a header states.
# The samples that the usual encoder and the decoder put before the sound.
_USUAL_DELAYS = {"mp2": 481, "mp3": 1105, "aac": 1024}
# A picture in a closing tag can pass for a frame of sound, but not for so many in a row.
_FRAMES_OF_REAL_SOUND = 8


@dataclasses.dataclass(frozen=True)
class Block:
    """Decoded sound: each channel's samples, in the decoder's number type, and their rate."""

    channels: list[np.ndarray]
    rate: int


@contextlib.contextmanager
def open_decoder(file: BinaryIO) -> Iterator["Decoder"]:
    """Yields a decoder of a file's first audio stream. It serves for one pass."""
    file, span = containers.checked(file)
    if span is not None:
        # Shown the samples of a WAV file, FFmpeg searches them for other formats. That takes
        # several times as long as reading them, and can mistake a steady tone for MP3.
        header = containers.bytes_at(file, 0, span.start)
        with _open(io.BytesIO(header)) as container:
            if _codec_of(container).name in _PCM_SAMPLE_BYTES:
                yield _WavDecoder(file, container, span)
                return
    with _open(file) as container:
        yield Decoder(file, container)


def _open(file: BinaryIO) -> av.container.InputContainer:
    file.seek(0)
    try:
        return av.open(file, "r", container_options=_OPEN_OPTIONS, metadata_errors="replace")
    except av.FFmpegError:
        raise ValueError("it is in no known audio format, or is cut short or damaged") from None


def _codec_of(container: av.container.InputContainer) -> av.AudioCodecContext:
    if not container.streams.audio:
        raise ValueError("it has no audio stream")
    codec = container.streams.audio[0].codec_context
    if codec is None or not codec.sample_rate or not codec.channels:
        raise ValueError("it holds no samples in a known encoding")
    return codec


class Decoder:
    """Reads an audio stream, and raises ValueError where sound is missing from it."""

    def __init__(self, file: BinaryIO, container: av.container.InputContainer) -> None:
        self._file = file
        self._container = container
        self._format = container.format.name.split(",")[0]
        self._codec = _codec_of(container)
        self._codec.thread_count = 1  # Builds read several files at once.
        self._codec_name = self._codec.codec.canonical_name
        if self._codec_name in ("flac", "wavpack"):
            self._codec.options = {"err_detect": "crccheck+explode"}
        self._stream = container.streams.audio[0]

    def stated_seconds(self) -> float | None:
        """Returns the length that the header states, or None where FFmpeg would only guess."""
        if self._format not in _SLACK_SECONDS:
            return None
        if self._format != "matroska":
            return self._without_start(self._in_seconds(self._stream.duration))
        # Matroska states one length for all its streams. One for a stream is FFmpeg's guess.
        if len(self._container.streams) > 1 or self._stream.duration:
            return None
        return self._without_start((self._container.duration or 0) / av.time_base)

    def _without_start(self, seconds: float) -> float | None:
        """Ogg and Matroska state when they end, and a stream that was joined midway starts late."""
        start = self._in_seconds(self._stream.start_time)
        is_late = self._format in ("ogg", "matroska") and 0 < start < seconds
        return (seconds - start if is_late else seconds) or None

    def seconds(self) -> float:
        """Returns about how long the sound is, without decoding it."""
        stated = self.stated_seconds()
        if stated is not None:
            return stated
        packets = self._container.demux(self._stream)
        seconds = self._in_seconds(sum(packet.duration or 0 for packet in packets))
        delay = _USUAL_DELAYS.get(self._codec_name, 0)
        return max(seconds - delay / self._codec.sample_rate, 0)

    def blocks(self, warn: Callable[[str], None], start: float = 0) -> Iterator[Block]:
        """Yields the sound from `start` seconds on, without the encoder's delay.

        FLAC is entered near that time. Other formats are decoded from their beginning, since
        seeking in them is not exact to the sample.
        """
        if len(self._container.streams.audio) > 1:
            warn("it has several audio streams, and only the first is read")
        has_moved = self._seek_before(start)
        packets = self._container.demux(self._stream)
        first_packet = next(packets)
        position = self._in_seconds(first_packet.pts) if has_moved else 0
        delay = 0 if first_packet.has_sidedata("skip_samples") else self._guessed_delay(warn)
        frames = self._frames(itertools.chain([first_packet], packets), position)
        if self._format == "mp3":
            frames = _counted(frames, containers.mp3_frame_count(self._file, first_packet.pos or 0))
        if self._format in _FORMATS_WITH_TIMES:
            frames = timestamps.with_gaps_filled(frames, self._wait_for_sound())
        frames = self._checked_for_length(frames, position)
        to_skip = None
        for frame in _gathered(frames):
            if to_skip is None:
                rate = frame.sample_rate
                to_skip = delay + round(start * rate) - round(position * rate)
            if to_skip < frame.samples:
                yield _as_block(frame, skip=to_skip)
            to_skip = max(to_skip - frame.samples, 0)

    def _seek_before(self, seconds: float) -> bool:
        """Moves to a packet that starts no later, where that is exact. Returns whether it did."""
        time_base = self._stream.time_base
        if self._format != "flac" or self._stream.start_time or not time_base:
            return False
        if not 0 < seconds < (self.stated_seconds() or 0):
            return False
        self._container.seek(int(seconds / time_base), stream=self._stream)
        return True

    def _guessed_delay(self, warn: Callable[[str], None]) -> int:
        """Returns how many samples come before the sound, in a file that does not say."""
        if self._codec_name in ("wmav1", "wmav2"):
            warn("WMA does not record its encoder's delay, so the sound can be about 50 ms early")
        delay = _USUAL_DELAYS.get(self._codec_name, 0)
        if delay:
            milliseconds = 1000 * delay / self._codec.sample_rate
            warn(
                f"it does not record its encoder's delay, so the usual {milliseconds:.0f} ms are "
                "taken off its start; a WAV or FLAC file of the original would be exact"
            )
        return delay

    def _wait_for_sound(self) -> float:
        """Returns by how many seconds the sound of a video starts after its picture."""
        starts = [
            float(video.start_time * video.time_base)
            for video in self._container.streams.video
            if video.start_time is not None and video.time_base
            if not video.disposition & av.stream.Disposition.attached_pic
        ]
        return self._in_seconds(self._stream.start_time) - min(starts) if starts else 0

    def _checked_for_length(
        self, frames: Iterator[av.AudioFrame], seconds: float
    ) -> Iterator[av.AudioFrame]:
        for frame in frames:
            seconds += frame.samples / frame.sample_rate
            yield frame
        stated = self.stated_seconds()
        if stated is not None and seconds < stated - _SLACK_SECONDS[self._format]:
            raise ValueError(f"it is cut short or damaged: {seconds:.1f} of {stated:.1f} s")

    def _frames(self, packets: Iterator[av.Packet], seconds: float) -> Iterator[av.AudioFrame]:
        """Yields the frames, which begin at `seconds`, until one fails. No sound may follow it."""
        has_failed = False
        frames_since_failure = 0
        for packet in packets:
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                has_failed = True
                frames_since_failure = 0
                continue
            if has_failed:
                frames_since_failure += len(frames)
                if frames_since_failure >= _FRAMES_OF_REAL_SOUND:
                    raise ValueError(f"it is damaged, or two files are joined, at {seconds:.1f} s")
                continue
            for frame in frames:
                seconds += frame.samples / frame.sample_rate
                yield frame

        if has_failed and self._format != "mp3":  # MP3 files often end in tags or padding.
            raise ValueError(f"it is cut short or damaged at {seconds:.1f} s")

    def _in_seconds(self, ticks: int | None) -> float:
        return float((ticks or 0) * (self._stream.time_base or 0))


class _WavDecoder(Decoder):
    """Decodes the uncompressed samples of a WAV file, of which FFmpeg has seen only the header."""

    def __init__(self, file: BinaryIO, container: av.container.InputContainer, span: range) -> None:
        super().__init__(file, container)
        self._start = span.start
        self._sample_bytes = _PCM_SAMPLE_BYTES[self._codec.name]
        self._num_samples = len(span) // (self._sample_bytes * self._codec.channels)
        # FFmpeg opens big-endian files, but decodes them as little-endian.
        self._is_big_endian = containers.bytes_at(file, 0, 4) == b"RIFX"

    def stated_seconds(self) -> float:
        return self._num_samples / self._codec.sample_rate

    def blocks(self, warn: Callable[[str], None], start: float = 0) -> Iterator[Block]:
        skipped = min(round(start * self._codec.sample_rate), self._num_samples)
        self._file.seek(self._start + skipped * self._sample_bytes * self._codec.channels)
        for first in range(skipped, self._num_samples, _BLOCK_SAMPLES):
            num_samples = min(_BLOCK_SAMPLES, self._num_samples - first)
            data = self._file.read(num_samples * self._sample_bytes * self._codec.channels)
            if self._is_big_endian:
                samples = np.frombuffer(data, np.uint8).reshape(-1, self._sample_bytes)
                data = samples[:, ::-1].tobytes()
            if self._codec.name == "pcm_f32le":  # Decoding would only copy them.
                channels = np.frombuffer(data, "<f4").reshape(num_samples, -1).T
                yield Block(list(channels), self._codec.sample_rate)
            else:
                yield from map(_as_block, self._codec.decode(av.Packet(data)))


def _counted(frames: Iterator[av.AudioFrame], stated: int | None) -> Iterator[av.AudioFrame]:
    """Yields the frames of an MP3 file, and checks their number against its header's."""
    num_read = 0
    for frame in frames:
        num_read += 1
        yield frame
    if stated and num_read < stated - _SLACK_MP3_FRAMES - _MOST_DELAY_FRAMES:
        raise ValueError(f"it is cut short: {num_read} of {stated} MP3 frames are there")
    if stated and num_read > stated + _SLACK_MP3_FRAMES:
        raise ValueError(containers.JOINED)


def _gathered(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Joins a codec's short frames into long ones, on which NumPy is quicker."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # Otherwise the queue insists on exact timestamps.
        try:
            queue.write(frame)
        except ValueError:
            raise ValueError("its rate or channels change, as where two files are joined") from None
        if queue.samples >= _BLOCK_SAMPLES and (long_frame := queue.read()):
            yield long_frame
    if last_frame := queue.read():
        yield last_frame


def _as_block(frame: av.AudioFrame, skip: int = 0) -> Block:
    """Returns views of a frame's channels, without their first `skip` samples."""
    dtype = _SAMPLE_TYPES[frame.format.name.removesuffix("p")]
    num_channels = frame.layout.nb_channels
    planes: Any = frame.planes  # Their stubs do not say that they are buffers.
    if frame.format.is_planar:
        channels = [np.frombuffer(plane, dtype, frame.samples) for plane in planes]
    else:
        interleaved = np.frombuffer(planes[0], dtype, frame.samples * num_channels)
        channels = [interleaved[channel::num_channels] for channel in range(num_channels)]
    return Block([channel[skip:] for channel in channels], frame.sample_rate)
