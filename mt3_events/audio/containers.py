"""Reads the few sizes in a file's headers that FFmpeg keeps to itself.

FFmpeg reads a cut WAV, Ogg or MP3 file up to the cut, and only the first of two joined WAV or M4A
files, all without an error. These sizes tell such files from whole ones.
"""

import dataclasses
import io
import re
from typing import BinaryIO, Literal

JOINED = "it is two files joined end to end; decode each, and join their samples"

# Some programs count a chunk's header into its size.
_SPARE_BYTES = 8
# A program that writes to a pipe cannot know the size, and states about the most that fits.
_PLACEHOLDER_SIZES = (0x7F000000, 2**31, 2**32, 2**63, 2**64)
_PLACEHOLDER_MARGIN = 2**16

_ID3_HEADER_BYTES = 10

_OGG_HEADER_BYTES = 27
_OGG_TAIL_BYTES = 2**17  # Holds the longest page, and a tag after it.
_OGG_LAST_PAGE_FLAG = 4

_LONGEST_MP3_FRAME_BYTES = 1441
# An odd byte of flags says that the count of frames follows. VBRI headers always have one.
_MP3_FRAME_COUNT = re.compile(
    rb"(?:(?:Xing|Info)\0\0\0[\x01\x03\x05\x07\x09\x0b\x0d\x0f]|VBRI\0\x01.{8})(.{4})", re.DOTALL
)


@dataclasses.dataclass(frozen=True)
class _Chunks:
    """The layout of a container that is a row of chunks, each with a name and a size."""

    byte_order: Literal["little", "big"]
    samples_name: bytes = b"data"
    first_chunk: int = 12
    name_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    counted_header_bytes: int = 0


_WAV = _Chunks("little")
_AIFF = _Chunks("big", samples_name=b"SSND")
_CAF = _Chunks("big", first_chunk=8, size_bytes=8, alignment=1)
_W64 = _Chunks(
    "little", first_chunk=40, name_bytes=16, size_bytes=8, alignment=8, counted_header_bytes=24
)
_CHUNKS_BY_MAGIC = {
    b"RIFF": _WAV,
    b"RF64": _WAV,
    b"BW64": _WAV,
    b"RIFX": _Chunks("big"),
    b"FORM": _AIFF,
    b"caff": _CAF,
    b"riff": _W64,
}


def checked(file: BinaryIO) -> tuple[BinaryIO, range | None]:
    """Returns the file as FFmpeg can read it, and where its samples lie if it is a kind of WAV.

    Raises:
        ValueError: The file is empty or cut short, or is two files joined.
    """
    file = _without_misplaced_tag(file)
    file_size = file.seek(0, io.SEEK_END)
    if not file_size:
        raise ValueError("it is empty")
    opening = bytes_at(file, 0, 8)
    if opening[:4] == b"OggS":
        _check_last_ogg_page(file, file_size)
    if opening[4:] == b"ftyp":
        _check_one_mp4(file, file_size)
    layout = _CHUNKS_BY_MAGIC.get(opening[:4])
    if layout is None:
        return file, None

    start, size = _samples_chunk(file, file_size, layout)
    if size is None:
        size = file_size - start
        if layout in (_AIFF, _W64):  # FFmpeg refuses these without their sizes.
            file = _with_sizes(file, layout, start)
    if start + size > file_size + _SPARE_BYTES:
        raise ValueError(
            f"it is cut short: {file_size - start} of {size} bytes of samples are there"
        )
    if layout in (_AIFF, _CAF):
        return file, None
    return file, range(start, min(start + size, file_size))


def mp3_frame_count(file: BinaryIO, first_frame: int) -> int | None:
    """Returns how many frames an MP3 file states, in the header before its first frame of sound."""
    start = max(first_frame - _LONGEST_MP3_FRAME_BYTES, 0)
    header = _MP3_FRAME_COUNT.search(bytes_at(file, start, first_frame - start))
    if header is None:
        return None
    return int.from_bytes(header[1], "big") or None


def bytes_at(file: BinaryIO, position: int, size: int) -> bytes:
    """Returns some bytes of a file, and leaves its position where FFmpeg has it."""
    earlier_position = file.tell()
    file.seek(position)
    data = file.read(size)
    file.seek(earlier_position)
    return data


def _without_misplaced_tag(file: BinaryIO) -> BinaryIO:
    """Drops an ID3 tag from before a container of chunks, where FFmpeg does not expect one."""
    header = bytes_at(file, 0, _ID3_HEADER_BYTES)
    if not header.startswith(b"ID3"):
        return file
    size = 0
    for seven_bits in header[-4:]:
        size = size << 7 | seven_bits
    tag_end = _ID3_HEADER_BYTES + size
    if bytes_at(file, tag_end, 4) not in _CHUNKS_BY_MAGIC:
        return file
    file.seek(tag_end)
    return io.BytesIO(file.read())


def _samples_chunk(file: BinaryIO, file_size: int, layout: _Chunks) -> tuple[int, int | None]:
    """Returns where the samples start, and their size in bytes if the writer knew it."""

    def number_at(position: int, width: int = layout.size_bytes) -> int:
        return int.from_bytes(bytes_at(file, position, width), layout.byte_order)

    header_bytes = layout.name_bytes + layout.size_bytes
    stated_file_size = number_at(layout.name_bytes)
    size_in_ds64 = None
    position = layout.first_chunk
    while True:
        start = position + header_bytes
        if start > file_size or not any(name := bytes_at(file, position, 4)):
            raise ValueError("it is cut short or damaged: no chunk of samples is there")
        size = max(number_at(position + layout.name_bytes) - layout.counted_header_bytes, 0)
        if name == layout.samples_name:
            break
        if name == b"ds64":  # RF64 keeps its sizes here, in 64 bits.
            stated_file_size = number_at(start, 8)
            size_in_ds64 = number_at(start + 8, 8)
        position = start + size + -size % layout.alignment

    stated_end = stated_file_size + header_bytes - layout.counted_header_bytes
    size = size_in_ds64 or size
    for end in (stated_end, start + size):
        if start < end < file_size and bytes_at(file, end, 4) in _CHUNKS_BY_MAGIC:
            raise ValueError(JOINED)
    is_placeholder = any(abs(size - most) <= _PLACEHOLDER_MARGIN for most in _PLACEHOLDER_SIZES)
    # Others leave the sizes at zero, as does a recorder that is switched off.
    is_unfinished = size == 0 and not start < stated_end <= file_size
    return start, None if is_placeholder or is_unfinished else size


def _with_sizes(file: BinaryIO, layout: _Chunks, samples_start: int) -> BinaryIO:
    """Returns a copy whose outer chunk and chunk of samples both run to its end."""
    file.seek(0)
    copy = io.BytesIO(file.read())
    file_size = file.tell()
    largest = 256**layout.size_bytes - 1
    for start in (layout.name_bytes + layout.size_bytes, samples_start):
        size = min(file_size - start + layout.counted_header_bytes, largest)
        copy.seek(start - layout.size_bytes)
        copy.write(size.to_bytes(layout.size_bytes, layout.byte_order))
    return copy


def _check_last_ogg_page(file: BinaryIO, file_size: int) -> None:
    tail = bytes_at(file, max(file_size - _OGG_TAIL_BYTES, 0), _OGG_TAIL_BYTES)
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) >= _OGG_HEADER_BYTES:
        flags = page[5]
        body_start = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
        body_size = sum(page[_OGG_HEADER_BYTES:body_start])
        if flags & _OGG_LAST_PAGE_FLAG and len(page) >= body_start + body_size:
            return
    raise ValueError("it is cut short: its last Ogg page is missing")


def _check_one_mp4(file: BinaryIO, file_size: int) -> None:
    position = 0
    while position < file_size:
        header = bytes_at(file, position, 16)
        if position and header[4:8] == b"ftyp":
            raise ValueError(JOINED)
        size = int.from_bytes(header[:4], "big")
        if size == 1:  # The size follows the name, in 64 bits.
            size = int.from_bytes(header[8:], "big")
        position += size or file_size
