import struct

import numpy as np
import pytest
import symusic
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.base import remarks
from mt3_events.notes.midi import midi_parser
from tests.support.midi_bytes import (
    chunk,
    control,
    file,
    off,
    on,
    pedal,
    program,
    sysex,
    tempo,
    track,
)
from tests.support.tokens import CODEC, spans

TUNE = [(0, on(60)), (500, off(60)), (1000, on(62)), (1500, on(62, 0))]
PLAIN = file(track(*TUNE))
XG_ON = sysex("43104c00007e00")
SLOW = [(2 * tick, message) for tick, message in TUNE]


def riff(data):
    body = b"RMIDDISP\x01\0\0\0x\0data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param(file(track(*TUNE), file_type=0), id="type 0"),
        pytest.param(
            file(track(*TUNE[:2]), track((500, on(62)), (1000, off(62))), file_type=2), id="type 2"
        ),
        pytest.param(riff(PLAIN), id="RMID"),
        pytest.param(file(track((0, tempo(9)), *TUNE), division=0xE728), id="SMPTE"),
        pytest.param(file(track(*SLOW), track((0, tempo(250_000)))), id="tempo in the last track"),
        pytest.param(file(track((0, tempo(9)), (0, tempo(250_000)), *SLOW)), id="two tempos"),
        pytest.param(file(chunk(b"Junk", b"MTrk"), track(*TUNE)) + b"\0\0", id="other chunks"),
        pytest.param(PLAIN + b"\x1a" * 40, id="padding"),
        pytest.param(file(track((0, off(60)), (0, off(61)), *TUNE)), id="stray note-offs"),
        pytest.param(
            file(
                track(
                    TUNE[0],
                    (0, b"\xf0\x01\xf7"),
                    (500, b"\x3c\0"),
                    (500, b"\xff\x01\0"),
                    (1000, b"\x3e\x64"),
                    (1500, b"\x3e\0"),
                )
            ),
            id="running status across SysEx and meta events",
        ),
    ],
)
def test_forms_of_one_tune(read, data):
    assert spans(read(data)) == [(0, 0.5, 60), (1, 1.5, 62)]


@pytest.mark.parametrize(
    "tracks",
    [
        [track((0, on(60)), (500, on(60)), (1000, off(60)), (1500, off(60)))],
        [track((0, on(60)), (1000, off(60))), track((500, on(60)), (1500, off(60)))],
    ],
)
def test_overlaps_are_read_whole_and_trimmed_by_encoding(read, tracks):
    notes = read(file(*tracks))
    assert spans(notes) == [(0, 1, 60), (0.5, 1.5, 60)]
    decoded = me.decode(me.encode(notes, CODEC), CODEC)
    assert (spans(decoded), decoded.invalid_events) == ([(0, 0.5, 60), (0.5, 1.5, 60)], 0)


@pytest.mark.parametrize(("gap", "count"), [(0, 1), (1, 1), (2, 2)])
def test_a_note_written_twice_is_read_once(read, gap, count):
    events = [(7, on(60)), (7 + gap, on(60)), (900, off(60)), (1000, off(60))]
    notes = read(file(track(*events), division=1000))
    assert (len(notes), notes.duration) == (count, 0.5)


def test_notes_without_note_offs_are_kept(read):
    events = [(0, on(60)), (100, on(60)), (200, off(60)), (300, on(60)), (400, off(60))]
    events += [(500, on(64)), (600, on(36, channel=9)), (900, program(0))]
    expected = [(0, 0.2, 60), (0.1, 0.2, 60), (0.3, 0.4, 60), (0.5, 0.9, 64), (0.6, 0.6, 36)]
    assert spans(read(file(track(*events)))) == expected


def test_programs_and_pedal_reach_other_tracks_of_their_channel(read):
    control = track((0, program(5)), (0, pedal(127)), (700, program(6)), (3000, pedal(0)))
    other = track((0, on(70, channel=1)), (100, off(70, channel=1)))
    data = file(control, track(*TUNE), other)
    assert spans(read(data)) == [(0, 0.1, 70), (0, 3, 60), (1, 3, 62)]
    assert read(data).program.tolist() == [5, 0, 6]
    assert read(data, sustain=False).duration == 1.5


def test_a_track_keeps_its_own_program_and_port(read):
    tracks = [track((0, program(5)), *TUNE[:2]), track((0, program(6)), *TUNE[2:])]
    far = track((0, b"\xff\x21\x01\x01"), (2000, on(64)), (2100, off(64)))
    assert read(file(*tracks, far)).program.tolist() == [5, 6, 0]


@pytest.mark.parametrize(
    ("setup", "drums", "pitches"),
    [
        ([control(0, 120), program(0), control(0, 121, 9), program(0, 9)], [1, 0], [60, 40]),
        ([control(0, 120)], [0, 1], [60, 40]),
        ([control(0, 127), program(0)], [0, 1], [60, 40]),
        ([sysex("43104c00007e00"), control(0, 127), program(0)], [1, 1], [60, 40]),
        ([sysex("417f42124011150218"), sysex("417f4212401015001b")], [1, 0], [60, 40]),
        ([control(101, 0), control(100, 2), control(6, 62)], [0, 1], [58, 40]),
        ([control(101, 0), control(100, 2), control(99, 1), control(6, 62)], [0, 1], [60, 40]),
        ([sysex("7f7f04040045")], [0, 1], [65, 40]),
        ([sysex("7f7f04040045"), sysex("7e7f0901")], [0, 1], [60, 40]),
        ([control(101, 0), control(100, 2), control(121), control(6, 62)], [0, 1], [60, 40]),
        ([control(101, 0), control(100, 2), control(6, 62), control(121)], [0, 1], [58, 40]),
        # XG's part mode, note shift and transpose, and its "all parameter reset".
        ([sysex("43104c08000701"), sysex("43104c08090700")], [1, 0], [60, 40]),
        ([XG_ON, control(0, 0), sysex("43104c08000702"), program(8)], [1, 1], [60, 40]),
        ([XG_ON, sysex("43104c08090700"), control(0, 0, 9), program(0, 9)], [0, 0], [60, 40]),
        ([XG_ON, control(0, 0, 9), program(0, 9)], [0, 1], [60, 40]),
        ([sysex("43104c08000834"), sysex("43104c00000642")], [0, 1], [50, 40]),
        ([sysex("43104c00000642"), sysex("43104c00007f00")], [0, 1], [60, 40]),
        ([sysex("43104c08010834"), sysex("43104c00000600")], [0, 1], [60, 40]),
        # GS's key shifts of a part and of all, and its "system mode set".
        ([sysex("411042124011164c4d"), sysex("411042124000053f7c")], [0, 1], [71, 40]),
        ([sysex("411042124010164c4e")], [0, 1], [60, 40]),
        ([sysex("411042124011164c4d"), sysex("4110421200007f0001")], [0, 1], [60, 40]),
    ],
)
def test_channels_can_become_drums_or_be_transposed(read, setup, drums, pitches):
    played = [(1, on(60)), (2, on(40, channel=9)), (9, off(60)), (9, off(40, 9))]
    notes = read(file(track(*((0, message) for message in setup)), track(*played)))
    assert (notes.is_drum.tolist(), notes.pitch.tolist()) == (drums, pitches)


def test_a_track_has_its_channels_program_until_it_sends_one(read):
    data = file(track((0, program(5))), track(*TUNE[:2], (700, program(6)), *TUNE[2:]))
    assert read(data).program.tolist() == [5, 6]


def test_an_unreleased_hit_has_no_length_on_any_drum_channel(read):
    data = file(track((0, sysex("43104c08020701")), (100, on(36, channel=2)), (900, program(0))))
    assert spans(read(data)) == [(0.1, 0.1, 36)]


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (file(track((0, control(10, 128)), *TUNE)), "read as 127"),
        (file(track((0, control(10, 1)), (0, b"\x07\xff"), *TUNE)), "read as 127"),
        (file(track((0, b"\xe0\x80\x40"), *TUNE)), "read as 127"),
        (file(track((0, on(60, 200)), *TUNE[1:])), "read as 127"),
        (file(track((0, program(255)), *TUNE)), "ignored"),
        (file(track((0, control(192, 127)), *TUNE)), "ignored"),
        (file(track((0, on(130)), (0, b"\x3c\x64"), *TUNE[1:])), "pitch above 127: 1"),
        (file(track((0, b"\xf8"), (0, b"\xf2\0\0"), *TUNE)), "system messages"),
        (file(track(*TUNE[:2])) + track(*TUNE[2:]), "more tracks"),
        (file() + track(*TUNE), "more tracks"),
        (file(track(*TUNE, (1500, b"\xff\x2f\0"), (1600, on(70)))), "after its end mark"),
        (file(track((0, sysex("7f7f04040000")), (0, on(9)), (0, XG_ON), *TUNE)), "0 to 127: 1"),
        (file(track((0, sysex("7f7f0404007f")), (0, on(99)), (0, XG_ON), *TUNE)), "0 to 127: 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_small_faults_give_the_tune_and_a_warning(read, data, warning):
    with remarks.collecting() as said:
        notes = read(data)
    assert spans(notes) == [(0, 0.5, 60), (1, 1.5, 62)]
    assert notes.program.tolist() == [0, 0]
    name, text = said.warnings[-1]
    assert name.endswith("piece.mid")
    assert warning in text


def test_too_many_notes_are_refused(read):
    with pytest.raises(me.InputError, match="limit of 1,000,000 notes"):
        read(file(chunk(b"MTrk", b"\0" + on(60) + b"\0\x3c\x40" * 1_000_000)))


def test_real_files_that_say_what_they_hold(shared):
    scale = [60, 62, 64, 65, 67, 69, 71, 72]
    paths = (shared / "data/midi-format").glob("*.mid")
    pieces = {path.stem.removeprefix("test-"): me.read_midi(path) for path in paths}
    assert len(pieces) == 53
    topics = ("c-major", "coarse-tuning", "running-status", "vlq", "non-midi", "smpte")
    scale_names = [name for name in pieces if any(topic in name for topic in topics)]
    assert [pieces[name].pitch.tolist() for name in scale_names] == [scale] * 10
    for name in "control-00-20-bank-select", "sysex-gs-40-1x-15-drum-part-change":
        assert pieces[name].is_drum.tolist() == [True] * 4 + [False] * 4
    for name in "all-gm-percussion", "gm2-doggy-78-00-38-4c", "xg-doggy-7e-00-00-54":
        assert pieces[name].is_drum.all()
    assert (pieces["2-tracks-type-1"].duration, pieces["2-tracks-type-2"].duration) == (4.5, 9)


def test_no_notes(read):
    assert len(read(file(track()))) == len(read(file())) == 0


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"hello", "MIDI header"),
        (PLAIN[:-6], "cut short"),
        (PLAIN[:14], "1 tracks declared, 0 found"),
        (file(chunk(b"MTrk", b"\0\x90\x3c")), "track 1 stops inside a message"),
        (file(track((0, b"\x3c\x40"))), "without a status"),
        (file(chunk(b"MTrk", b"\0\x90\x3c\x80")), "above 127"),
        (PLAIN + track(*TUNE)[:-6], "cut short"),
        (PLAIN + PLAIN, "second header"),
        (file(track((0, tempo(0)), *TUNE)), "tempo at tick 0 is 0"),
        (file(track(*TUNE), division=0), "division"),
        (file(track((2**31 - 1, on(60)), (2**31, off(60)))), "length limit of 6 hours"),
        (file(track((0, pedal(127)), *TUNE, (2**27, pedal(0)))), "length limit of 6 hours"),
        (PLAIN + bytes(2**25), "size limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(read, data, cause):
    with pytest.raises(me.InputError, match=f"piece.mid.*{cause}"):
        read(data)


def test_missing_file(tmp_path):
    with pytest.raises(me.InputError, match=r"absent\.mid.*No such file"):
        me.read_midi(tmp_path / "absent.mid")


DATA = st.integers(0, 127)
MESSAGES = st.tuples(
    st.sampled_from([0, 1, 200, 20000]),
    st.sampled_from([0x80, 0x90, 0x90, 0xA1, 0xB2, 0xC3, 0xD4, 0xEF, 0xF0]),
    DATA,
    DATA,
    st.booleans(),
)


@given(st.lists(MESSAGES, max_size=30))
def test_the_parser_returns_what_was_written(messages):
    events = []
    expected = []
    tick = 0
    running = None
    for delta, status, first, second, omit in messages:
        tick += delta
        if status == 0xF0:
            events.append((tick, bytes([0xF0, 2, first, 0xF7])))
            continue
        data = [first] if status in (0xC3, 0xD4) else [first, second]
        events.append((tick, bytes(data if omit and status == running else [status, *data])))
        expected.append([tick, status, first, data[-1]])
        running = status
    parsed = midi_parser.parse(file(track(*events)))
    table = np.stack([parsed.tick, parsed.type | parsed.channel, parsed.data1, parsed.data2], 1)
    assert table[parsed.type < 0xF0].tolist() == expected


def test_damaged_files_are_read_or_refused(read):
    rng = np.random.default_rng(0)
    whole = file(track((0, tempo(400_000)), (0, pedal(90)), (0, program(3)), *TUNE), track(*SLOW))
    refusals = []
    for _ in range(1500):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(len(data), size=2)] = rng.integers(256, size=2)
        try:
            read(data.tobytes())
        except me.InputError as error:
            refusals.append(str(error))
    # Most changes break the format, but many only change a pitch, a velocity or a time.
    assert 600 < len(refusals) < 1350
    assert [text for text in refusals if "piece.mid: cannot be read as MIDI" not in text] == []


def test_reference_pianos(shared):
    pianos = [np.load(path) for path in (shared / "reference/pieces").glob("*M.npz")]
    assert len(pianos) == 4
    for data in pianos:
        expected = me.Notes(data["start"], data["end"], data["pitch"], data["velocity"]).sorted()
        notes = me.read_midi(shared / "data" / str(data["source"])).replace(track=0)
        np.testing.assert_allclose(notes.to_array(), expected.to_array(), rtol=0, atol=1e-6)


def test_real_pianos_equal_symusic(shared):
    paths = sorted((shared / "data/piano").rglob("*.mid"))
    assert paths
    for path in paths:
        (part,) = (t.notes.numpy() for t in symusic.Score(path).tracks if t.notes)
        order = np.lexsort((part["pitch"], part["time"]))
        notes = me.read_midi(path, sustain=False)
        assert notes.pitch.tolist() == part["pitch"][order].tolist(), path
        assert notes.velocity.tolist() == part["velocity"][order].tolist(), path
