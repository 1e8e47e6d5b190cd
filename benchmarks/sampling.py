"""Measures padding on real files, the samplers' speed, and what a training step gains."""

import importlib.util
import itertools
import time

import numpy as np

import mt3_events as me
from benchmarks import timing
from mt3_events import sampling
from tests.support import loops

BUDGET = 4096


def target_lengths(folder):
    codec = me.build_codec(me.VocabularyConfig(num_velocity_bins=1))
    pieces = (me.encode(me.read_midi(file), codec) for file in sorted(folder.rglob("*.mid")))
    return np.array([len(ids) + 1 for piece in pieces for ids in piece])


def bucketed(lengths):
    """Returns the batches of targets that one pass over shuffled examples gives."""
    import tensorflow as tf

    from mt3_events.preprocessors import batch_by_token_budget

    sizes = tf.data.Dataset.from_tensor_slices(np.random.default_rng(0).permutation(lengths))
    dataset = sizes.map(lambda size: {"targets": tf.fill([size], 5)})
    shapes = {"targets": sampling.bucket_lengths(lengths, 6)}
    return [batch["targets"].numpy() for batch in batch_by_token_budget(dataset, BUDGET, shapes)]


def padding(name, lengths):
    batches = sampling.TokenBudgetSampler(lengths, BUDGET)
    totals = [
        np.maximum(lengths, 1024).sum(),
        sum(len(batch) * lengths[batch].max() for batch in batches),
        sum(batch.size for batch in bucketed(lengths)),
    ]
    print(
        f"| {name} | " + " | ".join(f"{1 - lengths.sum() / total:.1%}" for total in totals) + " |"
    )


def interleaving():
    sizes, options = [3_000_000, 1_000_000, 500_000], ([0.5, 0.3, 0.2], 42, "all_exhausted")
    sources = list(map(range, sizes))
    theirs = loops.interleaved(sizes, *options)
    timing.require(
        np.array_equal(sampling.interleave(sources, *options).indices, theirs), "indices"
    )
    timing.compare(
        f"Interleaving {len(theirs) / 1e6:.0f} million examples, against a loop",
        lambda: bool(loops.interleaved(sizes, *options)),
        lambda: bool(sampling.interleave(sources, *options)),
    )


def training(name, lengths):
    """The gradient of a small network, on 256 frames. Work is counted in real target tokens."""
    import jax

    from mt3_events.training.models import TranscriptionModel
    from mt3_events.training.settings import ModelSettings

    sizes = {"emb_dim": 96, "num_heads": 4, "head_dim": 24, "mlp_dim": 192, "dropout_rate": 0}
    model = TranscriptionModel(ModelSettings(num_encoder_layers=2, num_decoder_layers=2, **sizes))
    params = model.get_initial_variables(jax.random.key(0), model.input_shapes(1))["params"]
    step = jax.jit(jax.grad(lambda params, batch: model.loss_fn(params, batch, None)[0]))

    def steps(batches):
        for targets in batches:
            keys = ("decoder_input_tokens", "decoder_target_tokens")
            batch = dict.fromkeys(keys, targets) | {"decoder_loss_weights": np.sign(targets)}
            batch["encoder_input_tokens"] = np.ones((len(targets), 256, 512), np.float32)
            jax.block_until_ready(step(params, batch))
        return sum(map(np.count_nonzero, batches)) / 1000

    sample = np.random.default_rng(0).choice(lengths, (8, BUDGET // 1024, 1))
    padded = list((np.arange(1024) < sample).astype(np.int32) * 5)
    shaped = list(itertools.islice(bucketed(lengths), 12))
    steps(padded[:1] + list({batch.shape: batch for batch in shaped}.values()))
    row = f"Training on 1,000 target tokens of {name} in six shapes, against padding to 1,024"
    timing.compare(row, lambda: steps(padded), lambda: steps(shaped))


def run(folders):
    for folder in folders:
        lengths = target_lengths(folder)
        if importlib.util.find_spec("t5x"):
            training(folder.name, lengths)
    interleaving()


def figures(folders):
    print("\n| Padding | To 1,024 | Sampler | Six shapes |\n|---|--:|--:|--:|")
    for folder in folders:
        padding(folder.name, lengths := target_lengths(folder))
    many = np.random.default_rng(0).choice(lengths, 10**7)
    began = time.process_time()
    len(sampling.TokenBudgetSampler(many, BUDGET))
    print(f"\nPlanning ten million examples: {time.process_time() - began:.1f} s")
