"""MIDI files, byte by byte."""

import struct

END = b"\xff\x2f\x00"


def on(pitch, velocity=100, channel=0):
    return bytes([0x90 | channel, pitch, velocity])


def off(pitch, channel=0):
    return bytes([0x80 | channel, pitch, 0])


def pedal(value, channel=0):
    return bytes([0xB0 | channel, 64, value])


def control(controller, value=0, channel=0):
    return bytes([0xB0 | channel, controller, value])


def sysex(text):
    data = bytes.fromhex(text) + b"\xf7"
    return b"\xf0" + bytes([len(data)]) + data


def program(value, channel=0):
    return bytes([0xC0 | channel, value])


def tempo(microseconds):
    return b"\xff\x51\x03" + microseconds.to_bytes(3, "big")


def number(value):
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.append(value & 0x7F | 0x80)
    return bytes(reversed(groups))


def chunk(name, body):
    return name + struct.pack(">I", len(body)) + body


def track(*events):
    """A track from (tick, message) pairs. With the defaults of `file`, a tick is 1 ms."""
    body, now = b"", 0
    for tick, message in events:
        body += number(tick - now) + message
        now = tick
    return chunk(b"MTrk", body + b"\x00" + END)


def file(*chunks, file_type=1, division=500):
    count = sum(part.startswith(b"MTrk") for part in chunks)
    return chunk(b"MThd", struct.pack(">HHH", file_type, count, division)) + b"".join(chunks)
