"""JAMS files, and the units and drum names of tables."""

import json

import pytest

from mt3_events import InputError
from mt3_events.base import remarks
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.notes.label_files import read_label_file

IN_SAMPLES = "start_time,end_time,instrument,note\n0,4000,1,60\n4000,8000,128,62\n8000,9000,41,64\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.txt", **options):
        (tmp_path / name).write_text(text)
        return read_label_file(tmp_path / name, True, **options)

    return read


def jams(*annotations):
    return json.dumps({"annotations": [{"namespace": n, "data": data} for n, data in annotations]})


def test_samples_and_programs_from_one(read):
    columns = "start_samples_8000 end_samples_8000 instrument_from_1 note"
    with remarks.collecting() as said:
        notes = read(IN_SAMPLES, columns=columns)
    assert notes.end.tolist() == [0.5, 1, 1.125]
    assert notes.program.tolist() == [0, 127, 40]
    assert not notes.is_drum.any()
    assert said.warnings == []


@pytest.mark.parametrize("text", [IN_SAMPLES, "500 900 60\n900 1300 62\n1300 1700 64\n"])
def test_times_in_another_unit_are_not_taken_for_seconds(read, text):
    with pytest.raises(InputError, match="option columns gives a unit"):
        read(text)


def test_thousands_of_samples_are_not_taken_for_a_fraction(read):
    with pytest.raises(InputError, match=r"line 1: .* between thousands"):
        read("104,414;171,486;41\n", columns="onset_samples_44100,offset_samples_44100,pitch")


def test_madmoms_order_is_read_only_where_it_shows(read):
    notes = read("0.5\t72\t1.25\t63\n", "a.notes")
    assert notes.to_array()[0, :4].tolist() == [0.5, 1.75, 72, 63]
    assert read("0.5\t2\t60\t63\n", "a.notes").pitch.tolist() == [60]
    with pytest.raises(InputError, match="--columns"):
        read("0.5\t72\t1.25\t63\n", "a.txt")


@pytest.mark.parametrize(
    ("text", "drum_names", "pitches"),
    [
        ("0 \t KD \n0.5 \t Hi-Hat \n1 \t sd \n", None, [35, 42, 38]),
        ("0 KD\n0.5 TT\n1 OT\n", "kd=36 TT=47 OT=_", [36, 47]),
        ("0,0\n0.5,1\n1,2\n", "0=35,1=38,2=42", [35, 38, 42]),
        ("onset,offset,note\n0,0.1,bd\n1,1.1,c1\n", "c1=49", [35, 49]),
        ("0,5 KD\n1,5 SD\n", None, [35, 38]),
    ],
)
def test_drum_names(read, text, drum_names, pitches):
    notes = read(text, drum_names=drum_names)
    assert notes.pitch.tolist() == pitches
    assert notes.is_drum.all()


@pytest.mark.parametrize("name", ["TT", "c1", "hh+"])
def test_an_unknown_drum_is_not_guessed(read, name):
    with pytest.raises(InputError, match=r"a\.txt: line 2: .*--drum-names"):
        read(f"0 KD\n0.5 {name}\n")


def test_drum_names_leave_pitched_tables_alone(read):
    notes = read("0 1 36\n1 2 C1\n", drum_names="36=35,c1=49")
    assert notes.pitch.tolist() == [36, 24]
    assert not notes.is_drum.any()


@pytest.mark.parametrize("text", ["KD", "KD=128", "KD=kick", "KD=35,kd=36", "=35"])
def test_bad_drum_names(text):
    with pytest.raises(InputError, match="drum_names"):
        BuildOptions(drum_names=text)


def test_equal_options_have_one_spelling():
    assert BuildOptions(drum_names={"SD": 38, "KD": 35}).drum_names == "kd=35,sd=38"
    assert BuildOptions(drum_names="KD = 35; SD = 38").drum_names == "kd=35,sd=38"


def test_jams(read):
    in_pitches = ("note_midi", [{"time": 1, "duration": 0.5, "value": 59.8}])
    in_hertz = ("note_hz", {"time": [0, 2], "duration": [1, 1], "value": [440, 220]})
    assert read(jams(in_hertz), "a.jams").to_array()[:, :3].tolist() == [[0, 1, 69], [2, 3, 57]]
    assert read(jams(in_hertz, in_pitches), "a.JAMS").to_array()[:, :3].tolist() == [[1, 1.5, 60]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1]", "cannot be read as JAMS"),
        (jams(("beat", [])), "no note_midi or note_hz"),
        (jams(("note_hz", [{"time": 1, "duration": 1, "value": 0}])), "frequency 0"),
    ],
)
def test_bad_jams(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "a.jams")
