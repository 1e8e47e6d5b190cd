import json

import numpy as np
import pytest
import soundfile
import yaml
from hypothesis import given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.corpora import Source, layouts, register_layout
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.finding import find_sources
from mt3_events.corpora.listing_report import ListingReport
from tests.support.tokens import notes, spans

NOTE = notes((0.5, 1, 60))


def write(root, *names, **texts):
    """Writes one note as each MIDI file, a level as each audio file, and the given texts."""
    for level, name in enumerate([*names, *texts], 1):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name in texts:
            (root / name).write_text(texts[name], "utf-8", newline="")
        elif name.endswith((".mid", ".midi")):
            me.write_midi(NOTE, root / name)
        else:
            soundfile.write(root / name, np.full(16000, level / 64), 16000)


def find(root, **options):
    report = ListingReport()
    return {s.id: s for s in find_sources(root, BuildOptions(**options), report)}, report


def splits(found):
    return {name: source.split for name, source in found.items()}


@pytest.mark.parametrize(
    "text",
    [
        "audio,labels,split,program\né/a.wav,a.mid,val,\nb.wav,b.txt,train,128\n",
        "\ufeffSplit;Labels;AUDIO;Program\r\n;;;\r\nValidation;a.mid;é\\a.wav;\r\nTRAIN;b.txt;b.wav;128",
    ],
)
def test_a_manifest(tmp_path, text):
    write(tmp_path, "é/a.wav", "a.mid", "b.flac", **{"manifest.csv": text, "b.txt": "0.5 1 60"})
    for root in tmp_path, tmp_path / "manifest.csv":
        found, _ = find(root)
        assert splits(found) == {"b": "train", "é/a": "validation"}
        assert spans(found["b"].read_notes(True)) == spans(found["é/a"].read_notes(True))
        assert found["b"].read_notes(True).is_drum.all()


def test_a_manifests_columns_override_the_option(tmp_path):
    rows = 'a.txt,\nb.txt,"onset,offset,frequency"\nc.txt,_ _ onset pitch\n'
    tables = {"a.txt": "0.5 45 1", "b.txt": "0.5 1.5 110", "c.txt": "x y 0.5 45"}
    write(tmp_path, **{"manifest.csv": f"Audio labels\nlabels,columns\n{rows}"}, **tables)
    found, _ = find(tmp_path, columns="onset,pitch,duration")
    read = [spans(source.read_notes(True)) for source in found.values()]
    assert read == [[(0.5, 1.5, 45)], [(0.5, 1.5, 45)], [(0.5, 0.51, 45)]]
    write(tmp_path, **{"manifest.csv": "labels,columns\na.txt,onset pich"})
    with pytest.raises(me.InputError, match=r"manifest\.csv: line 2: columns holds 'pich'"):
        find(tmp_path)


def test_a_manifests_missing_audio_is_named(tmp_path):
    write(tmp_path, "a.mid", **{"manifest.csv": "audio,labels\na.wav,a.mid"})
    with pytest.raises(
        me.InputError, match=r"a\.wav: manifest.csv lists it, but it does not exist"
    ):
        find(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "audio,labels\ntrain/a.wav,a.mid\nb.wav,test/b.mid",
        "audio,labels,split\ntrain/a.wav,a.mid,\nb.wav,test/b.mid,",
        "audio,labels,Set\ntrain/a.wav,a.mid,training\nb.wav,a.mid,Test",
        "audio,labels,subset\ntrain/a.wav,a.mid,piano\nb.wav,test/b.mid,organ",
    ],
)
def test_a_manifests_splits_come_from_its_folders_or_another_column(tmp_path, text):
    root = tmp_path / "validation"  # Folders above the manifest say nothing.
    write(root, "train/a.wav", "a.mid", "b.wav", "test/b.mid", **{"manifest.csv": text})
    assert splits(find(root)[0]) == {"b": "test", "train/a": "train"}


def test_grooves_own_pitches_become_general_midi(tmp_path):
    name = "drummer1/session1/1_rock.mid"
    write(tmp_path, name, **{"info.csv": f"midi_filename,split\n{name},train"})
    me.write_midi(me.Notes([0, 1, 2, 3], [1, 2, 3, 4], [22, 26, 58, 38]), tmp_path / name)
    (piece,) = find(tmp_path)[0].values()
    assert (piece.read_notes(True).pitch.tolist(), len(piece.corrections)) == ([42, 46, 43, 38], 1)
    (piece,) = find(tmp_path, as_published=True)[0].values()
    assert (piece.read_notes(True).pitch.tolist(), piece.corrections) == ([22, 26, 58, 38], ())


def test_maestro_one_level_too_high(tmp_path):
    rows = "".join(f'"a, b",test,2004/{name}.midi,2004/{name}.wav\n' for name in "abc")
    table = {"m/maestro-v2.0.0.csv": f"canonical_title,split,midi_filename,audio_filename\n{rows}"}
    write(tmp_path, "m/2004/a.midi", "m/2004/a.wav", "m/2004/b.midi", **table)
    found, report = find(tmp_path)
    assert (report.layout, splits(found)) == ("maestro", {"2004/a": "test"})
    assert sorted(entry.file for entry in report.skipped) == ["m/2004/b.midi", "m/2004/c.midi"]


def slakh(root, track="Track01501"):
    kinds = [("Piano", 1), ("Guitar", 30), ("Bass", 34), ("Drums", 128), ("Piano", 2), ("FX", 99)]
    stems = {
        f"S0{n}": {"inst_class": kind, "program_num": program, "audio_rendered": False}
        for n, (kind, program) in enumerate(kinds)
    }
    files = [f"stems/S0{n}.flac" for n in range(5)] + [f"MIDI/S0{n}.mid" for n in range(5)]
    text = yaml.dump({"audio_dir": "/elsewhere", "stems": stems})
    write(root / track, *files, "mix.flac", "all_src.mid", **{"metadata.yaml": text})


def test_slakh(tmp_path):
    slakh(tmp_path)
    slakh(tmp_path, "omitted/Track00002")
    found, report = find(tmp_path)
    assert (splits(found), list(report.skipped)) == ({"Track01501": "validation"}, [])
    assert report.excluded[0]["piece"] == "Track00002"
    piece = found["Track01501"]
    labels = piece.read_notes(True)
    order = np.argsort(labels.track)
    assert labels.program[order].tolist() == [0, 29, 33, 0, 4]
    assert labels.pitch[order].tolist() == [60, 60, 48, 60, 60]
    assert labels.is_drum[order].tolist() == [0, 0, 0, 1, 0]
    assert (piece.read_audio()[0] * 64, len(piece.corrections)) == (11, 1)

    piece = find(tmp_path, as_published=True, exclude=["Track01501/S00"])[0]["Track01501"]
    labels = piece.read_notes(True)
    assert (set(labels.program), set(labels.pitch)) == ({30, 34, 0, 2}, {60})
    assert (piece.read_audio()[0] * 64, piece.corrections) == (2 + 3 + 4 + 5, ())


def test_cerberus4(tmp_path):
    slakh(tmp_path, "test/Track00001")
    found, _ = find(tmp_path, layout="cerberus4")
    assert splits(found) == {f"Track00001/{piano}-S01-S02-S03": "test" for piano in ("S00", "S04")}
    piece = found["Track00001/S04-S01-S02-S03"]
    assert sorted(piece.read_notes(True).program) == [0, 0, 24, 32]
    assert piece.read_audio()[0] * 64 == 5 + 2 + 3 + 4


def jams(*onsets):
    data = [{"time": time, "duration": 0.5, "value": 59.8} for time in onsets]
    other = {"namespace": "pitch_contour", "data": {"time": []}}
    return json.dumps({"annotations": [other, {"namespace": "note_midi", "data": data}]})


def test_guitarset(tmp_path):
    late, doubled = "04_BN3-154-E_comp", "02_Funk2-119-G_comp"
    texts = {
        f"annotation/{late}.jams": jams(0.909),
        f"annotation/{doubled}.jams": jams(10.86, 10.87),
    }
    audio = [f"a/{late}_mic.wav", f"b/{late}_mix.wav", f"c/{late}_hex.wav", f"c/{doubled}_hex.wav"]
    write(tmp_path, *audio, **texts)
    found, _ = find(tmp_path)
    assert splits(found) == {
        f"{doubled}_hex": "train",
        f"{late}_mic": "validation",
        f"{late}_mix": "validation",
    }
    assert spans(found[f"{late}_mic"].read_notes(True)) == [(0.5, 1, 60)]
    assert found[f"{doubled}_hex"].read_notes(True).program.tolist() == [24]
    found, _ = find(tmp_path, as_published=True)
    assert found[f"{late}_mic"].read_notes(True).start.tolist() == [0.909]
    assert len(found[f"{doubled}_hex"].read_notes(True)) == 2


def test_musicnet_and_its_other_labels(tmp_path):
    text = "start_time,end_time,instrument,note,start_beat\n22050,44100,43,60,0\n"
    texts = {"train_labels/1729.csv": text, "test_labels/1759.csv": text}
    write(tmp_path, "train_data/1729.wav", "test_data/1759.wav", "musicnet_em/1729.mid", **texts)
    with pytest.raises(me.InputError, match="several layouts: musicnet, musicnet_em"):
        find(tmp_path)
    found, _ = find(tmp_path, layout="musicnet")
    assert splits(found) == {"1729": "test", "1759": "train"}
    assert found["1729"].read_notes(True) == NOTE.replace(program=42)
    assert find(tmp_path, layout="musicnet_em")[0]["1729"].audio == found["1729"].audio


def test_urmp(tmp_path):
    parts = ["1_tpt_15_Surprise", "2_tpt_15_Surprise"]
    texts = {f"Notes_{part}.txt": "0.5\t\t262\t\t0.5\r\n" for part in parts}
    audio = [f"AuSep_{part}.wav" for part in parts]
    write(
        tmp_path / "15_Surprise_tpt_tbn",
        *audio,
        "AuMix_15_Surprise_tpt_tbn.wav",
        "Sco.mid",
        **texts,
    )
    (piece,) = find(tmp_path)[0].values()
    assert spans(piece.read_notes(True)) == [(0.5, 1, 60)] * 2
    assert (piece.read_notes(True).program.tolist(), piece.read_audio()[0] * 64) == ([56, 57], 3)
    (piece,) = find(tmp_path, exclude=["15_Surprise_tpt_tbn/1"], as_published=True)[0].values()
    assert (piece.read_notes(True).program.tolist(), piece.read_audio()[0] * 64) == ([56], 2)


def test_exclusion(tmp_path):
    write(tmp_path, "a/b.mid", "a/c.mid", "ab.mid")
    found, report = find(tmp_path, exclude=["a"])
    assert (list(found), len(report.excluded)) == (["ab"], 2)
    with pytest.raises(
        me.InputError, match="Nothing is named 'b' to exclude; the nearest ids are ab"
    ):
        find(tmp_path, exclude=["b"])


def test_a_users_own_layout(tmp_path, monkeypatch):
    def read(listing):
        for path, match in listing.matching(r"(\w+)\.notes"):
            yield Source(match[1], listing.audio(f"{match[1]}_take"), path, "test")

    monkeypatch.setattr(layouts, "_LAYOUTS", dict(layouts._LAYOUTS))
    register_layout("mine", read, r"\w+\.notes")
    write(tmp_path, "a_take.wav", **{"a.notes": "0.5 1 60"})
    assert find(tmp_path)[0]["a"].read_notes(True) == NOTE


KEYS = st.sampled_from(
    [
        "annotations",
        "namespace",
        "note_midi",
        "data",
        "time",
        "duration",
        "value",
        "stems",
        "program_num",
    ]
)
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


def notes_or_refusal(root, layout):
    """Returns the notes of the corpus's one piece, or None if an error names its file."""
    try:
        (source,) = find(root, layout=layout)[0].values()
        return source.read_notes(True)
    except me.InputError as error:
        assert str(root) in str(error)  # noqa: PT017
        return None


def is_number(value, low, high):
    return isinstance(value, int | float) and low <= value <= high


@given(VALUES | st.integers(0, 127))
def test_a_jams_note_is_read_if_it_is_one_and_else_refused(tmp_path_factory, value):
    note = {"namespace": "note_midi", "data": [{"time": value, "duration": 1, "value": value}]}
    root = tmp_path_factory.mktemp("jams")
    write(root, **{"00_BN1-1-C_solo.jams": json.dumps({"annotations": [note]})})
    read = notes_or_refusal(root, "guitarset")
    if is_number(value, 0, 127.49):
        assert (read.start.tolist(), read.pitch.tolist()) == ([value], [round(value)])
    elif not is_number(value, 127.49, 127.5):
        assert read is None


@given(VALUES | st.integers(0, 128))
def test_a_slakh_stem_is_read_if_it_has_a_program_and_else_refused(tmp_path_factory, value):
    metadata = yaml.dump({"stems": {"S00": {"program_num": value}}})
    root = tmp_path_factory.mktemp("slakh")
    write(root, "Track00002/MIDI/S00.mid", **{"Track00002/metadata.yaml": metadata})
    read = notes_or_refusal(root, "slakh")
    if value in range(129):
        assert read.is_drum.tolist() == [value == 128]
    else:
        assert read is None


@given(VALUES)
def test_metadata_of_any_other_shape_is_refused(tmp_path_factory, value):
    root = tmp_path_factory.mktemp("shapes")
    texts = {
        "00_BN1-1-C_solo.jams": json.dumps({"annotations": value}),
        "Track00001/metadata.yaml": yaml.dump({"stems": value}),
    }
    write(root, **texts)
    assert not notes_or_refusal(root, "guitarset")
    assert not notes_or_refusal(root, "slakh")


@pytest.mark.parametrize(
    ("folder", "layout", "pieces", "first_notes"),
    [
        ("maestro-v3.0.0", "maestro", 1, 4197),
        ("slakh-2s/babyslakh_16k", "slakh", 1, 3081),
        ("slakh-2s/slakh2100_flac_redux", "slakh", 1, 3081),
        ("slakh2100_flac_redux", "slakh", 3, 599),
        ("guitarset", "guitarset", 3, 133),
        ("groove", "groove", 1150, 247),
        ("musicnet", "musicnet", 8, 6580),
        ("musicnet_em", "musicnet_em", 8, 6741),
        ("urmp", "urmp", 1, 146),
    ],
)
def test_released_files(shared, folder, layout, pieces, first_notes):
    found, report = find(shared / "data/layouts" / folder)
    sizes = [len(source.read_notes(True)) for source in found.values()]
    assert (report.layout, len(found), sizes[0]) == (layout, pieces, first_notes)
