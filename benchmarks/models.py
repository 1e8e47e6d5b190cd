"""Times the full-size network's training step and its decoding, beside T5X's own."""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
from t5x import adafactor, decoding, train_state, trainer

import mt3_events as me
from benchmarks import timing
from mt3_events.tokens.note_codec import EOS, as_targets
from mt3_events.training.decoding.segment_decoder import Segment, SegmentDecoder
from mt3_events.training.models import TranscriptionModel
from mt3_events.training.settings import ModelSettings

SETTINGS = ModelSettings()
FRAMES = SETTINGS.lengths["inputs"]
LIMIT = SETTINGS.lengths["targets"]
BATCH = 8
_CERTAIN = 1e4  # Added to a logit, or taken from it.


def real_targets(folder):
    """Returns the targets of every segment of a folder's MIDI files that fits, shuffled."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".mid")
    pieces = [SETTINGS.tokens.encode(me.read_midi(path)) for path in paths]
    targets = [as_targets(events) for piece in pieces for events in piece if len(events) < LIMIT]
    return [targets[index] for index in np.random.default_rng(0).permutation(len(targets))]


def random_weights(model):
    return jax.jit(lambda rng: model.get_initial_variables(rng, model.input_shapes(1)))(
        jax.random.key(0)
    )


def noise(count):
    samples = np.random.default_rng(0).normal(0, 0.1, (count, FRAMES * 128)).astype(np.float32)
    return np.stack([me.log_mel(row) for row in samples])


def batch_of(targets):
    padded = np.stack([np.pad(row, (0, LIMIT - len(row))) for row in targets])
    return {
        "encoder_input_tokens": noise(len(targets)),
        "decoder_target_tokens": padded,
        "decoder_input_tokens": np.pad(padded, [(0, 0), (1, 0)])[:, :-1],
        "decoder_loss_weights": (padded > 0).astype(np.int32),
    }


def training(targets, num_batches=8):
    """T5X's whole step, with dropout and Adafactor. The padded one costs the same for any batch."""
    chosen = targets[: num_batches * BATCH]
    batches = [batch_of(chosen[first : first + BATCH]) for first in range(0, len(chosen), BATCH)]
    _say_lengths("Training", chosen, targets)

    def steps(cut_padding, its_batches, num_microbatches=None):
        rules = adafactor.standard_logical_factor_rules()
        optimizer = adafactor.Adafactor(logical_factor_rules=rules)
        model = TranscriptionModel(SETTINGS, optimizer, cut_padding=cut_padding, z_loss=1e-4)
        state = train_state.FlaxOptimTrainState.create(optimizer, random_weights(model))

        @jax.jit
        def step(state, batch):
            rng = jax.random.key(1)
            return trainer.train_with_lr(state, batch, 1e-3, rng, model, num_microbatches)[0]

        def work():
            for batch in its_batches:
                jax.block_until_ready(compiled(state, batch))
            return len(its_batches) * BATCH

        began = time.perf_counter()
        compiled = step.lower(state, batches[0]).compile()
        seconds = time.perf_counter() - began
        print(f"With cut_padding={cut_padding}, compiling takes {seconds:.0f} s.", file=sys.stderr)
        return work

    name = "A training example of the full-size model, against the padded step"
    # On a CPU the padded step is quickest one example at a time, since that fits the cache.
    timing.compare(name, steps(False, batches[:1], BATCH), steps(True, batches))


class _EndingDecoder(SegmentDecoder):
    """Random weights never end a segment, so EOS is forced at the length that its `piece` gives."""

    def _extend(self, job, log_probabilities):
        is_due = len(job.result.ids) + 1 == job.segment.piece
        forced = log_probabilities.copy()
        forced[EOS] = 0 if is_due else -_CERTAIN
        super()._extend(job, forced)


def transcription(targets, num_batches=8):
    """Both sides get the same log-mels, and must give the same ids."""
    chosen = targets[: num_batches * BATCH]
    lengths = np.array([len(row) for row in chosen])
    _say_lengths("Decoding", chosen, targets)
    frames = noise(len(chosen))
    params = random_weights(TranscriptionModel(SETTINGS))["params"]

    @jax.jit
    def predict(params, frames, lengths):
        def ending_beam_search(*, tokens_to_logits, **options):
            def forced(state):
                logits, cache = tokens_to_logits(state)
                is_due = state.cur_index + 1 == lengths
                return logits.at[:, EOS].add(jnp.where(is_due, _CERTAIN, -_CERTAIN)), cache

            return decoding.beam_search(tokens_to_logits=forced, **options)

        batch = {
            "encoder_input_tokens": frames,
            "decoder_input_tokens": jnp.zeros((BATCH, LIMIT), int),
        }
        return TranscriptionModel(SETTINGS, decode_fn=ending_beam_search).predict_batch(
            params, batch
        )

    compiled = predict.lower(params, frames[:BATCH], lengths[:BATCH]).compile()
    decoder = _EndingDecoder(SETTINGS, BATCH, "greedy")
    ids = {}

    def theirs():
        batches = zip(np.split(frames, num_batches), np.split(lengths, num_batches), strict=True)
        rows = np.concatenate([compiled(params, *batch) for batch in batches])
        ids["theirs"] = [row[:length].tolist() for row, length in zip(rows, lengths, strict=True)]
        return len(rows)

    def ours():
        segments = [
            Segment(int(n), row, False, 205) for n, row in zip(lengths, frames, strict=True)
        ]
        ids["ours"] = [result.ids for result in decoder.decode(params, segments)]
        return len(segments)

    ours()  # Compiles.
    timing.compare("Transcribing 2 s at full size, against `predict_batch`", theirs, ours)
    timing.require(ids["theirs"] == ids["ours"], "the decoded ids")


def _say_lengths(work, chosen, targets):
    means = [np.mean([len(row) for row in rows]) for rows in (chosen, targets)]
    print(f"{work}: {means[0]:.0f} tokens a segment; all have {means[1]:.0f}.", file=sys.stderr)


def run(folder):
    targets = real_targets(folder)
    training(targets)
    transcription(targets)
