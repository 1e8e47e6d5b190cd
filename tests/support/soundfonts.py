"""A small General MIDI soundfont, and copies of it that lack some instruments."""

import ctypes.util
import pathlib
import struct

import pytest

SOUNDFONT = pathlib.Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
needs_fluidsynth = pytest.mark.skipif(
    not (ctypes.util.find_library("fluidsynth") and SOUNDFONT.exists()),
    reason="fluidsynth or timgm6mb-soundfont is absent",
)


def moved_presets(path, moves):
    """Copies the soundfont, with some presets at another (program, bank)."""
    data = bytearray(SOUNDFONT.read_bytes())
    first = data.rindex(b"phdr") + 8
    (size,) = struct.unpack_from("<I", data, first - 4)
    for place in range(first + 20, first + size - 38, 38):
        number = struct.unpack_from("<HH", data, place)
        struct.pack_into("<HH", data, place, *moves.get(number, number))
    path.write_bytes(data)
    return path
