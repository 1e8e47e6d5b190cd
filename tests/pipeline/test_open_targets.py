"""Partly labelled pieces and further events, from a folder to the tasks' tokens and scores."""

import json

import numpy as np
import pytest
import seqio

import mt3_events as me
from mt3_events import augmentation, sampling, tasks
from mt3_events.cli.main import main
from mt3_events.corpora import synthetic
from mt3_events.feature_converters import ContinuousInputsEncDecFeatureConverter
from mt3_events.stored.piece_index import stored_pieces
from mt3_events.tokens import event_encodings
from tests.pipeline.test_task import read
from tests.support import building
from tests.support.building import LENGTHS

TOKENS = me.TokenFormat()
CLOSE = 1391
DRUMS = [1263, CLOSE]
LABELLED = {"train/all": "", "train/drums": "drums", "train/bass": "bass", "test/drums": "drums"}


def with_controls(notes):
    """Gives the piano a pedal that holds its notes on, and the bass a bend."""
    times = np.arange(0.3, notes.duration, 0.7)
    numbers = np.arange(len(times))
    bass = notes.program[(notes.program // 8 == 4)][0]
    pedal = me.Events(times, "sustain", 127 * (numbers % 3 > 0), program=0)
    bends = me.Events(times, "bend", 70 * (numbers % 4), program=bass)
    return notes.replace(events=me.Events.joined([pedal, bends]))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("open")
    rows = ["audio,labels,labelled"]
    for seed, (name, labelled) in enumerate(LABELLED.items()):
        notes = synthetic.compose(seed, bars=5)
        synthetic.write_piece(root / "in" / name, notes, 16000)
        me.write_midi(with_controls(notes), root / f"in/{name}.mid")
        beats = [
            f"{time},beat,{number % 2}\n{time},chord,{'CG'[number // 4 % 2]}"
            for number, time in enumerate(np.arange(0, 9, 0.5))
        ]
        (root / f"in/{name}.events.csv").write_text("\n".join(["time,type,value", *beats]))
        rows.append(f"{name}.wav,{name}.mid,{labelled}")
    (root / "in/manifest.csv").write_text("\n".join(rows))
    building.build(root / "in", root, "open")
    return root


@pytest.fixture(scope="module", autouse=True)
def own_encoding():
    def prepare(notes):
        events = notes.events
        roots = (np.where(events.text == "G", 7, 0) + events.semitones) % 12
        return notes.replace(
            events=events.replace(value=np.where(events.type == "chord", roots, events.value))
        )

    types = [me.EventType("beat", 0, 1), me.EventType("chord", -1, 11, rest=-1)]
    yield me.register_encoding(me.EventEncoding("chords", types, prepare=prepare, base="notes"))
    del event_encodings.REGISTERED["chords"]


def task_of(data, name, **options):
    tasks.register("open", data, **options)
    return seqio.get_mixture_or_task(f"open_{name}")


@pytest.mark.parametrize(
    "encoding", ["notes_ties", "notes_ties_pedal", "notes_ties_bends", "chords"]
)
@pytest.mark.parametrize("grouping", ["full", "flat"])
def test_the_chain_equals_its_twin(data, encoding, grouping):
    steps = [
        augmentation.PitchShift(2),
        augmentation.TimeStretch(),
        augmentation.Mix(3),
        augmentation.Request(),
    ]
    task = task_of(
        data, f"{encoding}_vb1_train", augmentation=steps, grouping=grouping, raw_frames=True
    )
    twin = sampling.Examples(task.name, raw_frames=True)
    targets = [example["targets"].tolist() for example in read(task, 40)]
    assert targets == [example["targets"].tolist() for example in twin.__getitems__(range(40))]
    has_events = any(
        CLOSE <= token < task.codec.num_classes + 3 for ids in targets for token in ids
    )
    assert has_events == (encoding != "notes_ties")


def test_targets_ask_for_what_all_their_windows_have_labelled(data):
    examples = sampling.Examples(
        "open_notes_ties_vb1_train", data, max_examples_per_mix=3, num_epochs=6
    )
    seen = set()
    for index, item in enumerate(examples):
        names = {part.piece for part in examples.example(index).parts} - {"train/all"}
        seen.add(tuple(names))
        ids = item["targets"].tolist()
        notes = TOKENS.decode_ids([ids], first_frame=0)
        assert notes.invalid_events == 0
        if not names:
            assert CLOSE not in ids
        elif names == {"train/drums"}:
            assert (ids[:2], notes.is_drum.all()) == (DRUMS, True)
        else:
            assert ids[:9] == [*range(1167, 1175), CLOSE]
            assert set(notes.program // 8) <= {4}
    assert seen == {(), ("train/drums",), ("train/bass",)}


def test_a_request_has_no_loss(data):
    task = task_of(data, "notes_ties_vb1_train")
    examples = sampling.Examples(task.name)
    ours = examples.collate(examples[:12])
    for converter in (
        ContinuousInputsEncDecFeatureConverter(),
        ContinuousInputsEncDecFeatureConverter(request_end=CLOSE),
    ):
        theirs = next(
            seqio.get_dataset(
                task.name, LENGTHS, converter, seed=0, batch_size=12
            ).as_numpy_iterator()
        )
        assert np.array_equal(theirs["decoder_target_tokens"], ours["targets"])
        assert np.array_equal(theirs["decoder_input_tokens"], ours["decoder_inputs"])
        assert np.array_equal(theirs["decoder_loss_weights"], ours["loss_weights"])
    unweighted = ours["targets_lengths"] - ours["loss_weights"].sum(axis=1)
    assert unweighted.tolist() == [
        {"train/all": 0, "train/drums": 2, "train/bass": 9}[piece] for piece in ours["piece"]
    ]


def test_events_move_with_the_notes(data):
    def beats(steps):
        example = sampling.Examples(
            "open_chords_vb1_train", data, seed=1, augmentation=steps
        ).example(0)
        events = example.notes.events.of_type("beat")
        return events[events.time > example.start].replace(
            time=events.time[events.time > example.start] - example.start
        )

    plain, shifted = beats([]), beats([augmentation.PitchShift(5)])
    (semitones,) = set(shifted.semitones) - {0}
    assert shifted.time[:2] == pytest.approx(plain.time[:2] * 2 ** (-semitones / 12))


def test_events_follow_an_excerpt_and_a_correction(tmp_path):
    notes = with_controls(synthetic.compose(0, bars=12))
    synthetic.write_piece(tmp_path / "in/a", notes, 16000)
    late = notes.replace(
        start=notes.start + 0.3,
        end=notes.end + 0.3,
        events=notes.events.replace(time=notes.events.time + 0.3),
    )
    me.write_midi(late, tmp_path / "in/a.mid")
    (tmp_path / "in/manifest.csv").write_text("audio,labels,split,audio_start\na.wav,a.mid,train,5")
    (piece,) = stored_pieces(building.build(tmp_path / "in", tmp_path, labels="fix"))
    stored = piece.read_notes(True).events.of_type("bend")
    played = notes.events.of_type("bend")
    first = played.time.searchsorted(5) - 1
    assert stored.time[:9] == pytest.approx(played.time[first:][:9] - 5, abs=0.02)
    assert stored.value[:9] == pytest.approx(played.value[first:][:9], abs=0.5)


def scores_of(task, predictions=None):
    examples = read(task, split="eval")
    decode = task.output_features["targets"].vocabulary.decode
    targets = [
        task.postprocess_fn(decode(e["targets"]), example=e, is_target=True) for e in examples
    ]
    ids = predictions or [example["targets"] for example in examples]
    predicted = [
        task.postprocess_fn(decode(i), example=e) for i, e in zip(ids, examples, strict=True)
    ]
    return task.metric_fns[0](targets, predicted)


def test_a_tasks_scores_count_only_the_labelled_instruments(data):
    task = task_of(data, "notes_ties_vb1_test")
    band = [
        np.append(ids + 3, 1)
        for ids in TOKENS.encode(
            me.read_midi(data / "in/test/drums.mid"), num_frames=len(read(task, split="eval")) * 256
        )
    ]
    for scores in scores_of(task), scores_of(task, band):
        assert scores["Onset + offset + program F1 (full)"] == 1


def test_a_tasks_own_targets_have_a_perfect_pedal(data, tmp_path):
    for suffix in ".wav", ".mid":
        (tmp_path / "in/test").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"in/test/a{suffix}").symlink_to(data / f"in/train/all{suffix}")
    building.build(tmp_path / "in", tmp_path, "open")
    scores = scores_of(task_of(tmp_path, "notes_ties_pedal_vb1_test"))
    assert (
        scores["Pedal onset F1"]
        == scores["Pedal onset + offset F1"]
        == scores["Onset + offset F1"]
        == 1
    )


def write_jams(path, onsets):
    data = [{"time": onset, "duration": 0.5, "value": 60} for onset in onsets]
    annotation = {"namespace": "note_midi", "time": 2, "duration": 2, "data": data}
    path.write_text(json.dumps({"annotations": [annotation]}))


def test_score_keeps_to_the_labelled_spans_and_instruments(tmp_path, capsys):
    write_jams(tmp_path / "a.jams", [3])
    me.write_midi(
        me.Notes([1, 3, 3, 5], [1.5, 3.5, 3.5, 5.5], 60, program=[0, 0, 40, 0]), tmp_path / "b.mid"
    )
    for flags, precision in ([], 0.5), (["--labelled", "piano"], 1):
        assert (
            main(["score", str(tmp_path / "a.jams"), str(tmp_path / "b.mid"), "--json", *flags])
            == 0
        )
        assert json.loads(capsys.readouterr().out)["Onset precision"] == precision


def test_training_is_masked_outside_the_labelled_span(tmp_path):
    building.with_noise(tmp_path / "in", "train/a", me.Notes([], [], []), 8)
    (tmp_path / "in/train/a.mid").unlink()
    write_jams(tmp_path / "in/train/a.jams", [3])
    (masked,) = building.build(tmp_path / "in", tmp_path).report().masked
    assert masked["spans"] == [[0, 2], [4, 8]]


def test_notes_outside_the_labelled_instruments_are_not_lost_unsaid(tmp_path):
    building.piece(tmp_path / "in/train", "band", 0)
    building.with_noise(tmp_path / "in/train", "piano", me.Notes([0], [1], [60]), 2)
    report = building.build(tmp_path / "in", tmp_path, labelled="drums").report()
    assert [entry["piece"] for entry in report.kept] == ["train/band"]
    assert "such as of program 0, are of no `labelled` instrument" in str(report.skipped[0])
    assert any("are in no target" in warning for warning in report.warnings)


def test_tables_of_events_are_not_lost_unsaid(tmp_path):
    tables = {
        "late": "time,type\n500,beat",
        "titled": "time,type,beat_number\n1,beat,2",
        "words": "time,type,value\n1,chord,G:7",
    }
    for seed, (name, text) in enumerate(tables.items()):
        building.piece(tmp_path / "in/train", name, seed)
        (tmp_path / f"in/train/{name}.events.csv").write_text(text)
    (tmp_path / "in/train/late_events.csv").write_text(tables["late"])
    report = building.build(tmp_path / "in", tmp_path).report()
    skipped = "\n".join(report.skipped.lines())
    assert "the column beat_number is none of time, type, value" in skipped
    assert "late_events.csv: it is not NAME.events.csv" in skipped
    assert any("late.events.csv: events after the end" in line for line in report.warnings)

    for name, cause in [("chord", "has the value 'G:7'"), ("cord", "and mine has chord")]:
        try:
            me.register_encoding(me.EventEncoding("typed", [me.EventType(name, 0, 24)]))
            with pytest.raises(me.InputError, match=cause):
                list(sampling.Examples("mine_typed_vb1_train", tmp_path, num_epochs=4))
        finally:
            del event_encodings.REGISTERED["typed"]
