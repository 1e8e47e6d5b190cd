"""Reading the corpora that MT3 did not train on."""

import json

import mido
import pytest

import mt3_events as me
from mt3_events.base import remarks
from mt3_events.cli.main import main
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.curation.survey import survey_folder
from mt3_events.parallel.workers import Workers
from tests.corpora.test_layouts import find, splits, write
from tests.support.tokens import spans

MDB_LABELS = "annotations/subclass/MusicDelta_Rock_subclass.txt"
MAPS_PIECE = "AkPnBcht/MUS/MAPS_MUS-scn15_11_AkPnBcht"
E_GMD_TAKE = "drummer1/session1/1_funk_80_beat_4-4"
RWC_SONG = "01_annotations_preprocessed/MIDI_aligned/RWC-P/RWC_P001.mid"
ONE_SONG = json.dumps({"1": [[0.5, 1, 60]]})
# The least of each corpus: its audio and MIDI files, and its texts.
SMALLEST = {
    "maps": ([f"{MAPS_PIECE}.wav", f"{MAPS_PIECE}.mid"], {}),
    "e-gmd": (
        [f"{E_GMD_TAKE}_1.wav", f"{E_GMD_TAKE}_1.midi"],
        {"e-gmd-v1.0.0.csv": f"split,midi_filename\ntest,{E_GMD_TAKE}_1.midi"},
    ),
    "enst-drums": (
        ["drummer_1/audio/wet_mix/001_hits.wav"],
        {"drummer_1/annotation/001_hits.txt": "0.5 sd"},
    ),
    "egdb": (["audio_label/1.midi", "audio_DI/1.wav"], {}),
    "mir-st500": (["train/1/Mixture.wav"], {"MIR-ST500_1/MIR-ST500_corrected.json": ONE_SONG}),
    "cmedia": (["train/1/Mixture.wav"], {"Cmedia-train/Cmedia_train_gt.json": ONE_SONG}),
    "rwc-pop": ([RWC_SONG, "audio/RWC_P001.wav"], {}),
    "mdb-drums": (["audio/drum_only/MusicDelta_Rock_Drum.wav"], {MDB_LABELS: "0.5\tSD"}),
    "vocadito": (
        ["Audio/vocadito_1.wav"],
        {"Annotations/Notes/vocadito_1_notesA1.csv": "0.5,440,0.5"},
    ),
}


def write_smallest(root, layout):
    files, texts = SMALLEST[layout]
    write(root, *files, **texts)


def write_tracks(path, *tracks):
    """Writes each (name, program, [(onset, offset, pitch)]) on a track and channel of its own."""
    ticks_a_second = 960
    midi = mido.MidiFile(ticks_per_beat=ticks_a_second // 2)
    for channel, (name, program, played) in enumerate(tracks):
        track = midi.add_track(name)
        track.append(mido.Message("program_change", channel=channel, program=program))
        events = [(onset, "note_on", pitch) for onset, _, pitch in played]
        events += [(offset, "note_off", pitch) for _, offset, pitch in played]
        now = 0
        for seconds, kind, pitch in sorted(events):
            wait = round((seconds - now) * ticks_a_second)
            track.append(mido.Message(kind, channel=channel, note=pitch, time=wait))
            now = seconds
    path.parent.mkdir(parents=True, exist_ok=True)
    midi.save(path)


def read_with_warnings(source):
    with remarks.collecting() as said:
        notes = source.read_notes(True)
    return notes, [text for _, text in said.warnings]


def drawn_splits(root, **options):
    """Returns the set of splits that each family is in."""
    options = BuildOptions(validation_share=0.3, test_share=0.3, **options)
    by_family = {}
    with Workers() as pool:
        for piece in survey_folder(root, options, pool).pieces:
            by_family.setdefault(piece.source.family, set()).add(piece.split)
    return by_family


def test_maps_trains_on_no_piece_that_it_tests_on(tmp_path):
    names = [
        f"{piano}/MUS/MAPS_MUS-{piece}_{piano}"
        for piano, piece in [("ENSTDkCl", "chpn-p1"), ("SptkBGCl", "chpn-p1"), ("StbgTGd2", "a_1")]
    ]
    files = [f"{name}.{suffix}" for name in names for suffix in ("wav", "mid")]
    write(tmp_path, *files, "ENSTDkCl/ISOL/NO/MAPS_ISOL_NO_F_S0_M60_ENSTDkCl.mid")
    found, report = find(tmp_path)
    assert splits(found) == {"ENSTDkCl/chpn-p1": "test", "StbgTGd2/a_1": "train"}
    assert [entry["piece"] for entry in report.excluded] == ["SptkBGCl/chpn-p1"]
    assert "single notes and chords are not read: 1" in report.warnings[0]
    assert list(find(tmp_path, exclude=["ENSTDkCl"])[0]) == ["StbgTGd2/a_1"]


def test_e_gmds_kits_are_a_family_with_general_midis_pitches(tmp_path):
    names = [f"{E_GMD_TAKE}_1", f"{E_GMD_TAKE}_58"]
    rows = "".join(f"drummer1;validation;{name}.midi;{name}.wav;Kit\r\n" for name in names)
    table = f"\ufeffdrummer;split;midi_filename;audio_filename;kit_name\r\n{rows}"
    write(tmp_path, *(f"{name}.wav" for name in names), **{"e-gmd-v1.0.0.csv": table})
    for name in names:
        me.write_midi(me.Notes([0, 1], [1, 2], [22, 38]), tmp_path / f"{name}.midi")
    found, _ = find(tmp_path)
    assert splits(found) == dict.fromkeys(names, "validation")
    assert {piece.family for piece in found.values()} == {E_GMD_TAKE}
    hits = found[names[0]].read_notes(True)
    assert (hits.pitch.tolist(), hits.is_drum.all()) == ([42, 38], True)
    published = find(tmp_path, as_published=True)[0][names[0]]
    assert (published.read_notes(True).pitch.tolist(), published.corrections) == ([22, 38], ())


def test_mdb_drums_versions_and_splits(tmp_path):
    audio = ["drum_only/MusicDelta_Rock_Drum", "drum_only/MusicDelta_Punk_Drum"]
    audio.append("full_mix/MusicDelta_Punk_MIX")
    labels = dict.fromkeys([MDB_LABELS, MDB_LABELS.replace("Rock", "Punk")], "0.5 \t KD \n")
    write(tmp_path, *(f"audio/{name}.wav" for name in audio), **labels)
    found, report = find(tmp_path)
    assert splits(found) == dict(zip(audio, ["train", "test", "test"], strict=True))
    assert report.skipped.lines() == [f"{MDB_LABELS}: full_mix/MusicDelta_Rock has no audio file"]
    assert [found[name].labelled for name in audio] == [None, None, "drums"]

    found, report = find(tmp_path, exclude=["full_mix"])
    assert (set(found), report.warnings, list(report.skipped)) == (set(audio[:2]), [], [])
    assert list(find(tmp_path, exclude=["MusicDelta_Punk"])[0]) == audio[:1]


def test_scoring_one_version_of_a_corpus(tmp_path, capsys):
    audio = ["audio/drum_only/MusicDelta_Rock_Drum.wav", "audio/full_mix/MusicDelta_Rock_MIX.wav"]
    write(tmp_path / "mdb", *audio, **{MDB_LABELS: "0.5 \t KD \n"})
    write(tmp_path / "out", **{"MusicDelta_Rock_Drum.txt": "0.5 \t KD \n"})
    command = ["score", str(tmp_path / "mdb"), str(tmp_path / "out"), "--json"]

    def scored(*flags):
        assert main([*command, *flags]) == 0
        printed = capsys.readouterr()
        return json.loads(printed.out)["Drum class onset F1"], printed.err

    score, warnings = scored()
    assert score == 0.5
    assert "full_mix/MusicDelta_Rock_MIX of " in warnings
    assert scored("--exclude", "full_mix") == (1, "")

    estimate = tmp_path / "out/MusicDelta_Rock_Drum.txt"
    (tmp_path / "mdb/loose.txt").write_text(estimate.read_text())
    estimate.rename(estimate.with_stem("loose"))
    assert "single files of" in scored()[1]


def test_a_version_that_was_not_downloaded_can_be_excluded(tmp_path):
    write_smallest(tmp_path, "mdb-drums")
    assert list(find(tmp_path, exclude=["full_mix"])[0]) == ["drum_only/MusicDelta_Rock_Drum"]


@pytest.mark.parametrize(
    "text",
    [
        "0.500000 \t KD \n1.000000 \t SDG \n",
        "\ufeff0,5;KD\r\n1;SDG\r\n;\r\n",
        "time,drum\n0.5,kd\n1,sdg",
        "0.5 KD\r1 SDG",
        '"0.5 "\t" KD "\n"1 "\t" SDG "\n',
    ],
)
def test_drum_labels_as_users_save_them(tmp_path, text):
    write(tmp_path, **{MDB_LABELS: text})
    (piece,) = find(tmp_path)[0].values()
    hits, warnings = read_with_warnings(piece)
    assert spans(hits) == [(0.5, 0.51, 35), (1, 1.01, 38)]
    assert (hits.is_drum.all(), warnings) == (True, [])


def test_an_unknown_drum_is_counted_and_named(tmp_path):
    write(tmp_path, **{MDB_LABELS: "0 GONG\n1 KD\n2 GONG\n3 CLAP"})
    (piece,) = find(tmp_path)[0].values()
    hits, (warning,) = read_with_warnings(piece)
    assert hits.pitch.tolist() == [35]
    assert "1 of 'CLAP', 2 of 'GONG'" in warning


@pytest.mark.parametrize(
    ("line", "cause"),
    [("-1,KD", "the onset is -1"), ("soon,KD", "onset is 'soon'"), ("2,", "it names no drum")],
)
def test_a_bad_line_of_drum_labels_is_named(tmp_path, line, cause):
    write(tmp_path, **{MDB_LABELS: f"0,KD\n{line}"})
    (piece,) = find(tmp_path)[0].values()
    with pytest.raises(me.InputError, match=f"subclass.txt: line 2: {cause}"):
        piece.read_notes(True)


def test_enst_drums(tmp_path):
    solo, song = "001_hits_snare-drum", "107_minus-one_salsa"
    audio = [f"drummer_3/audio/{folder}/{song}.wav" for folder in ("wet_mix", "accompaniment")]
    audio += [f"drummer_3/audio/dry_mix/{song}.wav", f"drummer_3/audio/kick/{song}.wav"]
    audio += [f"drummer_1/audio/{folder}/{solo}.wav" for folder in ("wet_mix", "dry_mix")]
    labels = [f"drummer_1/annotation/{solo}.txt", f"drummer_3/annotation/{song}.txt"]
    write(tmp_path, *audio, **dict.fromkeys(labels, "0.5 sd-\n1 rc2\n2 sweep\n"))
    found, report = find(tmp_path)
    assert splits(found) == {
        f"dry_mix/drummer_1/{solo}": "train",
        f"wet_mix/drummer_1/{solo}": "train",
        f"dry_mix/drummer_3/{song}": "test",
        f"wet_mix/drummer_3/{song}": "test",
        f"full_mix/drummer_3/{song}": "test",
    }
    assert list(report.skipped) == []
    mix = found[f"full_mix/drummer_3/{song}"]
    assert mix.read_audio()[0] * 64 == pytest.approx(1 * 2 / 3 + 2 * 1 / 3)
    assert tmp_path / audio[1] in mix.files()
    assert found[f"dry_mix/drummer_3/{song}"].read_audio()[0] * 64 == 3
    hits, (warning,) = read_with_warnings(mix)
    assert (hits.pitch.tolist(), "1 of 'sweep'" in warning) == ([38, 59], True)
    assert list(find(tmp_path, exclude=["wet_mix", "dry_mix"])[0]) == [mix.id]


def test_egdb_ends_a_note_when_its_string_is_played_again(tmp_path):
    strings = [("1", 0, [(0, 2, 64), (1, 3, 66)]), ("2", 0, [(0.5, 2, 59)])]
    write_tracks(tmp_path / "audio_label/1.midi", *strings)
    write(tmp_path, "audio_DI/1.wav", "audio_Mesa/1.wav")
    found, _ = find(tmp_path)
    assert [piece.read_audio()[0] * 64 for piece in found.values()] == [1, 2]
    played = found["Mesa/1"].read_notes(True)
    assert spans(played) == [(0, 1, 64), (0.5, 2, 59), (1, 3, 66)]
    assert (set(played.program), len(found["DI/1"].corrections)) == ({26}, 1)
    published = find(tmp_path, as_published=True)[0]["DI/1"].read_notes(True)
    assert (published.end.tolist(), set(published.program)) == ([2, 2, 3], {0})

    write_tracks(tmp_path / "audio_label/1.midi", strings[0])
    assert found["DI/1"].read_notes(True).end.tolist() == [2, 3]


def test_mir_st500(tmp_path):
    songs = {"400": [[0.5, 1, 60.0]], "401": [[1, 2, 62.0]], "402": [[1, 2, 64.0]]}
    labels = {"MIR-ST500_20210206/MIR-ST500_corrected.json": "\ufeff" + json.dumps(songs)}
    audio = ["train/400/Mixture.flac", "test/401/converted_Mixture.wav", "test/401/Vocal.wav"]
    write(tmp_path, *audio, "test/401/Inst.wav", **labels)
    found, report = find(tmp_path)
    expected = {"full_mix/400": "train", "full_mix/401": "test", "voice_only/401": "test"}
    assert splits(found) == expected
    assert [piece.audio for piece in found.values()] == [tmp_path / name for name in audio]
    assert any("full_mix/402" in line for line in report.skipped.lines())
    sung = found["voice_only/401"].read_notes(True)
    assert (spans(sung), sung.program.tolist()) == ([(1, 2, 62)], [100])


def test_the_songs_of_two_corpora_are_not_confused(tmp_path):
    write_smallest(tmp_path / "a", "mir-st500")
    write_smallest(tmp_path / "b", "cmedia")
    (piece,) = find(tmp_path, layout="cmedia")[0].values()
    assert piece.audio == tmp_path / "b/train/1/Mixture.wav"
    write(tmp_path, "b/more/1.wav")
    with pytest.raises(me.InputError, match="are both song 1"):
        find(tmp_path, layout="cmedia")


@pytest.mark.parametrize("entry", [None, [[0, 1]], [[0, 1, "C4"]], [[1, 0, 60]], [[0, 1, 440]]])
def test_a_bad_song_is_named_and_spoils_no_other(tmp_path, entry):
    write(tmp_path, **{"Cmedia_train_gt.json": json.dumps({"1": [[0, 1, 60]], "2": entry})})
    found, _ = find(tmp_path)
    assert len(found["full_mix/1"].read_notes(True)) == 1
    with pytest.raises(me.InputError, match=r"Cmedia_train_gt\.json: song 2"):
        found["full_mix/2"].read_notes(True)


@pytest.mark.parametrize("text", ["", "[]", '{"one": []}'])
def test_a_bad_file_of_songs_is_refused(tmp_path, text):
    write(tmp_path, **{"MIR-ST500_corrected.json": text})
    with pytest.raises(me.InputError, match=r"MIR-ST500_corrected\.json: "):
        find(tmp_path)


def test_cmedias_notes_of_no_length_reach_the_next_one_but_cross_no_rest(tmp_path):
    songs = {"20": [[1, 1.001, 62], [1.25, 1.251, 64], [3, 4, 65]], "21": [[0, 1, 60]]}
    write(tmp_path, **{"Cmedia_train_gt.json": json.dumps(songs)})
    found, _ = find(tmp_path)
    assert splits(found) == {"full_mix/20": "train", "full_mix/21": "train"}
    assert found["full_mix/20"].read_notes(True).end.tolist() == [1.25, 1.251, 4]
    assert [len(piece.corrections) for piece in found.values()] == [1, 0]
    published = find(tmp_path, as_published=True)[0]["full_mix/20"]
    assert (published.read_notes(True).end[0], published.corrections) == (1.001, ())


def test_rwc_pops_voices_are_told_by_their_tracks_names(tmp_path):
    programs = {
        "Flute": 73,
        "MELODY 1": 73,
        "GT MELO 1": 30,
        "CHO": 71,
        "Chorus Gt": 27,
        "Pad": 100,
    }
    tracks = [
        (name, program, [(second, second + 1, 60)])
        for second, (name, program) in enumerate(programs.items())
    ]
    write_tracks(tmp_path / RWC_SONG, ("Tempo", 0, []), *tracks)
    write(tmp_path, RWC_SONG.replace("-P", "-J").replace("_P", "_J"), "audio/RWC_P001.wav")
    found, report = find(tmp_path)
    assert found["RWC_P001"].read_notes(True).program.tolist() == [73, 100, 30, 52, 27, 88]
    assert "other collections are not read: 1" in report.warnings[0]
    published = find(tmp_path, as_published=True)[0]["RWC_P001"]
    assert published.read_notes(True).program.tolist() == list(programs.values())

    write_tracks(tmp_path / RWC_SONG, tracks[0])
    _, (warning,) = read_with_warnings(found["RWC_P001"])
    assert "no track is named as the singer's" in warning


def test_vocadito_has_one_annotator_at_a_time(tmp_path):
    write_smallest(tmp_path, "vocadito")
    write(tmp_path, **{"Annotations/Notes/vocadito_1_notesA2.csv": "\ufeff0,5;221,5;0,25\r\n"})
    found, report = find(tmp_path)
    sung = found["vocadito_1"].read_notes(True)
    assert (len(found), spans(sung), sung.program.tolist()) == (1, [(0.5, 1, 69)], [100])
    assert "Without vocadito_metadata.csv" in report.warnings[0]
    second = find(tmp_path, exclude=["A1"])[0]["vocadito_1"]
    assert spans(second.read_notes(True)) == [(0.5, 0.75, 57)]


def test_a_vocadito_singer_stays_in_one_split(tmp_path):
    numbers = range(1, 19)
    texts = {f"vocadito_{n}_notesA1.csv": f"0,{200 + 30 * n},1\n{n},220,1" for n in numbers}
    rows = "".join(f"{n},S{n % 6}\n" for n in numbers)
    write(tmp_path, **texts, **{"vocadito_metadata.csv": f"track_id,singer_id\n{rows}"})
    by_singer = drawn_splits(tmp_path)
    assert [len(its_splits) for its_splits in by_singer.values()] == [1] * 6
    assert len(set().union(*by_singer.values())) > 1


@pytest.mark.parametrize(
    ("layout", "pieces", "first_notes"), [("mdb-drums", 5, 128), ("vocadito", 1, 59)]
)
def test_released_files(shared, layout, pieces, first_notes):
    found, report = find(shared / "data/recordings" / layout)
    read = [read_with_warnings(source) for source in found.values()]
    assert (report.layout, len(found), len(read[0][0])) == (layout, pieces, first_notes)
    assert not any(warnings for _, warnings in read)
