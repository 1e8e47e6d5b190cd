"""Manifests with mapped columns, excerpts and stems."""

import numpy as np
import pytest
import soundfile

from mt3_events import InputError, read_audio
from mt3_events.audio import audio_decoder
from mt3_events.audio.audio_files import read_audio_span
from mt3_events.cli.main import main
from mt3_events.corpora.build_options import BuildOptions
from mt3_events.corpora.finding import find_sources
from mt3_events.corpora.listing_report import ListingReport

RATE = 16000


def write_noise(path, seconds, seed=0, rate=RATE):
    soundfile.write(path, np.random.default_rng(seed).uniform(-0.2, 0.2, seconds * rate), rate)


@pytest.fixture
def find(tmp_path):
    for seed, name in enumerate(["long", "low", "high"]):
        write_noise(tmp_path / f"{name}.wav", 10, seed)
    (tmp_path / "long.csv").write_text("0,1,60\n3,4.5,62\n5,7,64\n8,9,65\n")
    (tmp_path / "clip.csv").write_text("0.5,1,70\n1.5,2,72\n")
    (tmp_path / "hits.txt").write_text("3.995 TT\n5 TT\n")

    def find(*lines, **options):
        (tmp_path / "manifest.csv").write_text("\n".join(lines))
        report = ListingReport()
        return find_sources(tmp_path, BuildOptions(**options), report), report

    return find


def notes_of(source):
    return source.read_notes(sustain=True).to_array()[:, :3].tolist()


def test_an_excerpt_cuts_the_audio_and_the_labels(find, tmp_path):
    (piece,), _ = find("audio,labels,audio_start,audio_end", "long.wav,long.csv,4,6")
    assert piece.id == "long@4-6"
    assert notes_of(piece) == [[0, 0.5, 62], [1, 2, 64]]
    assert np.array_equal(
        piece.read_audio(), read_audio(tmp_path / "long.wav")[4 * RATE : 6 * RATE]
    )


def test_a_hit_before_the_excerpt_is_left_out(find):
    (piece,), _ = find(
        "audio,labels,audio_start",
        "long.wav,hits.txt,4",
        drum_names="TT=47",
        manifest_map="labels_start=audio_start",
    )
    assert notes_of(piece) == [[1, pytest.approx(1.01), 47]]


def test_mapped_columns_a_placeholder_and_labels_with_a_lead(find, tmp_path):
    mapping = "labels=played,audio=Whole Take,audio_start=start,labels_start=0.5,{far}=" + str(
        tmp_path
    )
    rows = ["played,whole_take,start", "clip.csv,{far}/long.wav,4", "long.csv,{far}/low.wav,"]
    (cut, whole), report = find(*rows, manifest_map=mapping)
    assert (cut.id, whole.id) == ("clip@4-", "long")
    assert notes_of(cut) == [[0, 0.5, 70], [1, 1.5, 72]]
    assert len(cut.read_audio()) == 6 * RATE
    assert notes_of(whole)[0] == [0, 1, 60]
    assert report.warnings == []
    with pytest.raises(InputError, match=r"Add \{far\}=FOLDER"):
        find(*rows, manifest_map="labels=played,audio=whole_take")


def test_start_and_end_cut_nothing_unless_they_are_mapped(find):
    (piece,), report = find("audio,labels,start,end", "long.wav,long.csv,4,6")
    assert (piece.id, len(piece.read_audio())) == ("long", 10 * RATE)
    assert "audio_start=start" in report.warnings[0]


@pytest.mark.parametrize("end", ["7", ""])
def test_labels_that_may_count_from_the_excerpt_are_not_guessed(find, end):
    (piece,), _ = find("audio,labels,audio_start,audio_end", f"long.wav,clip.csv,1,{end}")
    with pytest.raises(InputError, match="labels_start"):
        notes_of(piece)


@pytest.mark.parametrize("times", ["20,", "8,15"])
def test_an_excerpt_past_the_audio(find, times):
    (piece,), _ = find("audio,labels,audio_start,audio_end", f"long.wav,long.csv,{times}")
    with pytest.raises(InputError, match=r"long\.wav: it ends before"):
        piece.read_audio()


@pytest.mark.parametrize(
    ("lines", "mapping", "cause"),
    [
        (["played", "long.csv"], None, "--manifest-map"),
        (["labels", "long.csv"], "audio=wav", "no column is named wav"),
        (["labels", "long.csv"], "wav=audio", "Before each ="),
        (["labels,audio_start,audio_end", "long.csv,5,4"], None, "line 2: audio_end"),
        (["labels,audio_start", "long.csv,-1"], None, "line 2: audio_start"),
        (["labels,stem_of,split", "long.csv,a,train", "clip.csv,a,test"], None, "line 3: split"),
    ],
)
def test_refusals(find, lines, mapping, cause):
    with pytest.raises(InputError, match=cause):
        find(*lines, manifest_map=mapping)


STEMS = (
    "audio,labels,stem_of,program,drum_names,audio_start,labels_start",
    "low.wav,long.csv,long,33,,,",
    "high.wav,hits.txt,long,,TT=47,,",
)


def test_stems_with_their_mix(find, tmp_path):
    (piece,), report = find(*STEMS, "long.wav,,,,,4,4")
    notes = piece.read_notes(sustain=True)
    assert notes.program[notes.track == 0].tolist() == [33, 33, 33]
    assert notes.pitch[notes.track == 1].tolist() == [47]
    for samples, name in zip(
        [piece.read_audio(), *piece.read_stems()], ["long", "low", "high"], strict=True
    ):
        assert np.array_equal(samples, read_audio(tmp_path / f"{name}.wav")[4 * RATE :])
    assert list(report.skipped) == report.warnings == []


def test_a_stem_that_misses_its_piece_is_named(find):
    _, report = find(*STEMS, "long.wav,,,,,,", "low.wav,clip.csv,Long,,,,")
    assert "stem_of names Long, which has no row" in report.warnings[0]


def test_stems_are_summed_where_the_mix_is_absent_or_holds_more(find, tmp_path):
    low, high = (read_audio(tmp_path / name) for name in ("low.wav", "high.wav"))
    (piece,), _ = find(*STEMS)
    assert np.allclose(piece.read_audio(), low + high)
    (piece,), _ = find(*STEMS, "long.wav,,,,,,", exclude=["long/2"])
    assert np.allclose(piece.read_audio(), low)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3"])
def test_a_span_equals_that_part_of_the_whole(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write_noise(path, 12, rate=32000)
    whole = read_audio(path)
    edge = 200  # The resampler starts from silence.
    for start, end in (0, 1), (5.25, 7), (10.5, None):
        part = whole[int(start * RATE) : end and end * RATE]
        assert np.allclose(read_audio_span(path, start, end)[edge:], part[edge:], atol=1e-4)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_span_is_found_without_decoding_the_rest(tmp_path, monkeypatch, suffix):
    write_noise(tmp_path / f"a.{suffix}", 100)
    decoded = []
    gathered, as_block = audio_decoder._gathered, audio_decoder._as_block

    def count(frame):
        decoded.append(frame.samples)
        return frame

    monkeypatch.setattr(audio_decoder, "_gathered", lambda frames: gathered(map(count, frames)))
    monkeypatch.setattr(audio_decoder, "_as_block", lambda f, skip=0: as_block(count(f), skip))
    assert len(read_audio_span(tmp_path / f"a.{suffix}", 50, 51)) == RATE
    assert 0 < sum(decoded) < 20 * RATE


def test_score_and_audit_take_the_options(find, tmp_path, capsys):
    (tmp_path / "list.csv").write_text("played,take\nhits.txt,long.wav\n")
    (tmp_path / "estimates").mkdir()
    (tmp_path / "estimates/long.txt").write_text("3.995 TT\n5 TT\n")
    flags = ["--json", "--manifest-map", "labels=played,audio=take", "--drum-names", "TT=47"]
    assert main(["score", str(tmp_path / "list.csv"), str(tmp_path / "estimates"), *flags]) == 0
    assert '"Drum onset F1 (full)": 1.0' in capsys.readouterr().out
    page = ["--html", str(tmp_path / "a.html"), "--labels", "off"]
    assert main(["audit", str(tmp_path / "list.csv"), *page, *flags]) == 0
    assert '"pieces": 1' in capsys.readouterr().out
