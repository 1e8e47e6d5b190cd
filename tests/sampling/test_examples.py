import collections
import pickle

import numpy as np
import pytest

import mt3_events as me
from mt3_events import sampling
from mt3_events.augmentation import Augmentation
from mt3_events.metrics import score_notes
from tests.support import building, oracles
from tests.support.disguises import joined, tune
from tests.support.tokens import CODEC

TRAIN = "crowded_notes_ties_vb1_train"
CHANGES = {"max_examples_per_mix": 3, "augmentation": Augmentation(pitch_shift=1, gain_db=3)}


def plain(name, data_dir, **options):
    """Naming an option keeps out whatever another test has registered."""
    return sampling.Examples(name, data_dir, **{"max_examples_per_mix": None} | options)


def summary(item):
    return item["piece"], item["first_frame"], item["targets"].tolist(), item["inputs"].sum()


def test_every_start_is_as_likely_and_windows_cross_records(corpus):
    examples = plain(TRAIN, corpus.data_dir, raw_frames=True, num_epochs=100)
    starts = collections.defaultdict(list)
    for item in examples:
        starts[item["piece"]].append(item["first_frame"])
    for piece, frames in starts.items():
        num_frames = len(corpus.pieces[piece][0]) / 128
        assert len(frames) / num_frames == pytest.approx(100 / 256, rel=0.04)
    counts, _ = np.histogram(starts["train/a"], bins=12, range=(0, 6563))
    assert counts.max() < 1.15 * counts.min()
    assert any(1640 - 256 < frame < 1640 for frame in starts["train/a"])


def test_the_draws_are_those_that_runs_have_been_started_with(corpus):
    examples = sampling.Examples(TRAIN, corpus.data_dir, seed=3, **CHANGES)
    mix = examples.example(10**8)
    assert [examples.example(index).first_frame for index in range(4)] == [5626, 4112, 4930, 800]
    assert (len(mix.parts), mix.first_frame) == (3, 4736)
    assert mix.parts[0].changes == ("pitch shift of +1 semitones", "gain of -2.8 dB")


def test_an_epoch_is_shuffled_and_the_next_is_another(corpus):
    examples = plain(TRAIN, corpus.data_dir, raw_frames=True)
    first, second = np.reshape(
        [examples.example(index).first_frame for index in range(2 * len(examples))], (2, -1)
    )
    assert abs(np.corrcoef(first, np.arange(len(first)))[0, 1]) < 0.5
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.5


@pytest.mark.parametrize("grouping", ["full", "flat"])
def test_a_window_is_the_pieces_audio_and_tokens(corpus, grouping):
    examples = plain(TRAIN, corpus.data_dir, inputs_length=700, raw_frames=True, grouping=grouping)
    for item in examples.__getitems__(range(60)):
        samples, notes = corpus.pieces[item["piece"]]
        first = int(item["first_frame"])
        heard = samples[first * 128 :][: 700 * 128]
        np.testing.assert_array_equal(item["inputs"][:, :-1].ravel()[: len(heard)], heard)
        steps = (first * 100 // 125, (first + len(item["inputs"])) * 100 // 125)
        expected = oracles.window(notes, CODEC, *steps, "notes_ties", grouping)
        assert (item["targets"][:-1] - 3).tolist() == expected


def test_no_window_touches_a_mask_or_is_cut_short_by_one(tmp_path):
    middle = tune(1, 40)
    piece = joined(tune(0, 60), middle, tune(2, 60))
    building.with_noise(tmp_path / "in", "train/a", piece, piece.duration + 1)
    building.with_noise(tmp_path / "in", "test/b", middle, middle.duration + 1)
    (masked,) = building.build(tmp_path / "in", tmp_path).report().masked
    ((mask_start, mask_stop),) = np.array(masked["spans"]) * 125
    items = list(plain("mine_notes_train", tmp_path, raw_frames=True, num_epochs=40))
    before = [item for item in items if item["first_frame"] < mask_stop - 1]
    assert {len(item["inputs"]) for item in before} == {256}
    assert mask_start - 40 < max(item["first_frame"] for item in before) + 256 < mask_start + 1


def test_an_item_does_not_depend_on_its_batch_or_on_pickling(corpus):
    examples = sampling.Examples(TRAIN, corpus.data_dir, seed=1, **CHANGES)
    copy = pickle.loads(pickle.dumps(examples))
    backwards = [summary(copy[index]) for index in reversed(range(len(examples)))]
    assert list(map(summary, examples)) == backwards[::-1]
    assert summary(examples[-1]) == backwards[0]


def test_the_samplers_take_it(corpus):
    examples = sampling.Examples(TRAIN, corpus.data_dir, raw_frames=True, **CHANGES)
    view = sampling.shuffled_concat([examples])
    for indices in sampling.TokenBudgetSampler(view.lengths, 600):
        batch = examples.collate([view[index] for index in indices], fixed=False)
        assert batch["targets"].size <= 600
        assert np.count_nonzero(batch["targets"], axis=1).tolist() == view.lengths[indices].tolist()


def test_targets_go_back_to_notes(corpus, caplog):
    examples = plain("crowded_notes_ties_vb1_validation", corpus.data_dir, raw_frames=True)
    items = [item for item in examples if item["piece"] == "validation/e"]
    tokens = examples.token_format
    expected = tokens.decode(tokens.encode(corpus.pieces["validation/e"][1]))
    padded = examples.collate(items)["targets"]
    assert tokens.decode_ids(padded) == expected

    middle = tokens.decode_ids(padded[3:4], first_frame=items[3]["first_frame"])
    assert middle.invalid_events == 0
    onsets = expected.start[(expected.start > 6.145) & (expected.start < 8.185)]
    assert middle.start[middle.start > 6.145].tolist() == onsets.tolist()
    assert not caplog.records
    tokens.decode(padded)
    assert "use TokenFormat.decode_ids" in caplog.text
    with pytest.raises(me.InputError, match="list of vectors"):
        tokens.decode_ids(padded[0])
    with pytest.raises(IndexError):
        examples[len(examples)]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("crowded", {}, "nearest names are crowded_notes_ties_vb1_train"),
        ("absent_notes_train", {}, "mt3-events build"),
        ("crowded_notes_test", {"split": "train"}, "use eval"),
        ("crowded_notes_train", {"token_format": me.TokenFormat()}, "but the options have"),
        (TRAIN, {"seed": -1}, "The seed is -1"),
        (TRAIN, {"targets_length": 1, "skip_too_long": True}, "1000 windows in a row"),
    ],
)
def test_mistakes_are_named(corpus, name, options, message):
    with pytest.raises(me.InputError, match=message):
        sampling.Examples(name, corpus.data_dir, **options)[0]


def test_examples_decode_with_their_own_length_and_frames(corpus):
    config = me.SpectrogramConfig(22050, 220, 229)
    options = {"inputs_length": 512, "spectrogram_config": config}
    examples = sampling.Examples("crowded_notes_ties_vb1_validation", corpus.data_dir, **options)
    notes = examples.decode(item["targets"] for item in examples if item["piece"] == "validation/e")
    assert score_notes(corpus.pieces["validation/e"][1], notes)["Onset F1"] > 0.98


def test_it_imports_no_tensorflow(corpus):
    code = f"""
import sys
import mt3_events as me
from mt3_events import sampling
examples = sampling.Examples({TRAIN!r}, {str(corpus.data_dir)!r}, max_examples_per_mix=2)
examples.token_format.decode_ids([examples[0]["targets"]], first_frame=0)
print(set(sys.modules) & {{"tensorflow", "seqio", "jax", "torch"}})
"""
    assert building.python("-c", code).stdout == "set()\n"


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_pytorchs_workers_give_the_same_batches(corpus, start_method):
    torch_data = pytest.importorskip("torch.utils.data", reason="PyTorch is absent")
    examples = sampling.Examples(TRAIN, corpus.data_dir, **CHANGES)
    options = {"num_workers": 2, "multiprocessing_context": start_method}
    loader = torch_data.DataLoader(examples, 4, collate_fn=examples.collate, **options)
    targets = np.concatenate([batch["targets"] for batch in loader])
    np.testing.assert_array_equal(targets, examples.collate(examples[:])["targets"])


def test_grains_threads_give_the_same_batches(corpus):
    grain = pytest.importorskip("grain", reason="Grain is absent")
    examples = sampling.Examples(TRAIN, corpus.data_dir, **CHANGES)
    batches = grain.MapDataset.source(examples).batch(4, batch_fn=examples.collate)
    threads = batches.to_iter_dataset(grain.ReadOptions(num_threads=4))
    inputs = np.concatenate([batch["inputs"] for batch in threads])
    np.testing.assert_array_equal(inputs, examples.collate(examples[:])["inputs"])
