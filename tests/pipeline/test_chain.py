"""A task runs its own source and preprocessors, and a user can change them."""

import numpy as np
import pytest
import seqio
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import mt3_events as me
from mt3_events import augmentation, sampling, tasks
from mt3_events.pipeline.task import constructor_arguments
from tests.pipeline.test_task import TRAIN, VALIDATION, event_ids, get_task, read, summary
from tests.support.building import LENGTHS
from tests.support.tokens import CODEC


def names(task):
    return [step.__name__ for step in task.preprocessors]


def without(task, name):
    return task.replace(preprocessors=[s for s in task.preprocessors if s.__name__ != name])


def inserted(task, step, before):
    steps = list(task.preprocessors)
    steps.insert(names(task).index(before), step)
    return task.replace(preprocessors=steps)


def test_the_steps_of_a_task_with_mixes(corpus):
    assert names(get_task(corpus, TRAIN, max_examples_per_mix=2)) == [
        "read_windows",
        "notes_to_events",
        "events_to_ids",
        "encode_and_index_events",
        "extract_target_sequence_with_indices",
        "run_length_encode_shifts",
        "merge_targets",
        "remove_redundant_state_changes",
        "compute_spectrograms",
        "tokenize_and_append_eos",
        "prepend_request",
        "handle_too_long",
    ]


def quieter_notes(example, rng):
    return example.replace(notes=example.notes.replace(velocity=example.notes.velocity // 2 + 1))


@settings(max_examples=20)
@given(
    encoding=st.sampled_from(["onsets", "notes", "notes_ties"]),
    bins=st.sampled_from(["", "_vb1"]),
    grouping=st.sampled_from(["full", "midi_class", "slakh", "flat"]),
    steps=st.sampled_from(
        [
            [],
            [augmentation.Mix(2)],
            [augmentation.PitchShift(3), augmentation.Mix(8)],
            [augmentation.Mix(3), quieter_notes],
            [augmentation.Mix(2), augmentation.Mix(2)],
        ]
    ),
    frames=st.sampled_from([33, 256, 1500]),
    seed=st.integers(0, 2**64 - 1),
)
def test_the_chain_equals_its_numpy_twin(corpus, encoding, bins, grouping, steps, frames, seed):
    options = {"grouping": grouping, "augmentation": steps}
    task = get_task(corpus, f"{encoding}{bins}_train", raw_frames=True, **options)
    twin = sampling.Examples(task.name, corpus.data_dir, seed, frames, None, True, **options)
    examples = read(task, 24, {"inputs": frames}, seed=seed)
    for example, expected in zip(examples, twin.__getitems__(range(24)), strict=True):
        assert example["targets"].tolist() == expected["targets"].tolist()
        assert np.array_equal(example["inputs"], expected["inputs"])


@pytest.mark.parametrize(("name", "split"), [(TRAIN, "train"), (VALIDATION, "eval")])
def test_without_state_removal_the_same_notes_take_more_tokens(corpus, name, split):
    task = get_task(corpus, name, max_examples_per_mix=2)
    longer = without(task, "remove_redundant_state_changes")
    pairs = list(zip(read(task, 8, split=split), read(longer, 8, split=split), strict=True))
    first_pitch, last_pitch = CODEC.event_type_range("pitch")
    for pair in pairs:
        short, long = (
            [token for token in event_ids(example) if first_pitch <= token <= last_pitch]
            for example in pair
        )
        assert short == long
    assert sum(len(b["targets"]) - len(a["targets"]) for a, b in pairs) > 0


def test_targets_that_a_users_change_makes_too_long_are_counted(corpus):
    task = get_task(corpus, TRAIN, skip_too_long=True)
    limit = max(len(example["targets"]) for example in read(task))
    kept = read(
        without(task, "remove_redundant_state_changes"), lengths=LENGTHS | {"targets": limit}
    )
    assert 0 < task.num_too_long == len(read(task)) - len(kept)
    assert all(example["targets"][-1] == 1 for example in kept)


def test_a_users_step_on_the_events_changes_the_targets(corpus):
    task = get_task(corpus, "onsets_vb1_train", max_examples_per_mix=3)
    raised = seqio.map_over_dataset(lambda row: row | {"event_values": row["event_values"] + 1})
    changed = inserted(task, raised, before="events_to_ids")
    for before, after in zip(read(task, 6), read(changed, 6), strict=True):
        is_pitch = np.array(event_ids(before)) > CODEC.max_shift_steps
        assert event_ids(after) == (event_ids(before) + is_pitch).tolist()


def test_a_users_filter_of_indices(corpus):
    task = get_task(corpus, TRAIN)
    odd = inserted(
        task, lambda rows: rows.filter(lambda row: row["index"] % 2 == 1), "read_windows"
    )
    assert list(map(summary, read(odd, 4))) == list(map(summary, read(task, 8)))[1::2]


@pytest.mark.parametrize("before", ["notes_to_events", "handle_too_long"])
def test_a_steps_seeds_follow_the_index(corpus, before):
    @seqio.map_over_dataset(num_seeds=1)
    def first(example, seed):
        return example | {"first": tf.random.stateless_uniform([], seed)}

    @seqio.map_over_dataset(num_seeds=2)
    def second(example, seeds, sequence_length):
        numbers = [tf.random.stateless_uniform([], seed) for seed in seeds]
        return example | {"second": tf.stack(numbers) * sequence_length["inputs"]}

    task = inserted(inserted(get_task(corpus, TRAIN), first, before), second, before)

    def draws(count, **options):
        return [(row["first"], *row["second"] / 256) for row in read(task, count, **options)]

    whole = draws(12)
    assert len(set(np.ravel(whole))) == 36
    assert draws(3, first_example=5, shard_info=seqio.ShardInfo(1, 2)) == whole[6::2]
    assert draws(3, seed=1) != whole[:3]


@pytest.mark.parametrize(("name", "split"), [(TRAIN, "train"), (VALIDATION, "eval")])
def test_a_plain_task_of_the_same_parts_gives_the_same_epoch(corpus, name, split):
    task = get_task(corpus, name)
    plain = seqio.Task(**constructor_arguments(task))
    assert list(map(summary, read(plain, split=split))) == list(
        map(summary, read(task, split=split))
    )


def test_a_users_mixture_is_repeatable_and_keeps_its_rates(corpus):
    tasks.register("alone", corpus.data_dir, datasets=["crowded"])
    mixture = seqio.Mixture("mine", [f"alone_{TRAIN}", f"crowded_{TRAIN}"], default_rate=1)
    assert [mixture.get_rate(task) for task in mixture.tasks] == [1, 1]

    def stream(seed):
        examples = mixture.get_dataset(LENGTHS, seed=seed).take(20).as_numpy_iterator()
        return [example["targets"].tolist() for example in examples]

    assert stream(3) == stream(3) != stream(4)


@pytest.mark.parametrize("prefix", ["crowded", "alone"])
def test_a_cache_is_refused(corpus, prefix):
    tasks.register("alone", corpus.data_dir, datasets=["crowded"])
    with pytest.raises(me.InputError, match="use_cached=False"):
        seqio.get_mixture_or_task(f"{prefix}_{TRAIN}").get_dataset(LENGTHS, use_cached=True)
