"""Small models with random weights, their checkpoints, and the network as plain NumPy."""

import numpy as np
import orbax.checkpoint as ocp
import scipy.special
import tensorstore
from flax import serialization, traverse_util

from mt3_events.training import model_dir
from mt3_events.training.decoding import cached_network, weights
from mt3_events.training.settings import ModelSettings
from tests.support.tokens import ids

SMALL = ModelSettings(
    lengths={"inputs": 32, "targets": 80},
    emb_dim=16,
    num_heads=2,
    head_dim=4,
    mlp_dim=8,
    num_encoder_layers=1,
    num_decoder_layers=2,
)
_WRITTEN = """
    shift:3 shift:9 shift:20 shift:40 pitch:60 pitch:61 pitch:62 velocity:0 velocity:1 tie
    program:0 program:40 drum:36
"""


def random_weights(settings=SMALL, seed=9):
    """Weights that write only a few tokens, so that notes start and end."""
    rng = np.random.default_rng(seed)
    flat = {name: rng.normal(0, 0.5, shape) for name, shape in weights.weight_shapes(settings)}
    for name, array in flat.items():
        # Small layers leave the last token and its position a say, so that rows do not get stuck.
        array *= 0.3 if name.endswith(("out/kernel", "wo/kernel", "projection/kernel")) else 1
        array += name.endswith("scale")
    output = flat["decoder/logits_dense/kernel"]
    is_written = np.isin(np.arange(output.shape[1]), [1, *np.add(ids(_WRITTEN), 3)])
    output *= np.where(is_written, 1, 0.01)
    output[:, is_written] -= output[:, is_written].mean(axis=1, keepdims=True)
    flat = {name: array.astype(np.float32) for name, array in flat.items()}
    return traverse_util.unflatten_dict(flat, sep="/")


def save(params, folder, settings=SMALL, use_orbax=True):
    """Writes a model directory in one of T5X's formats."""
    checkpoint = folder / "checkpoint_1"
    checkpoint.mkdir(parents=True)
    model_dir.write_settings(folder, settings)
    if use_orbax:
        with ocp.PyTreeCheckpointer() as checkpointer:
            checkpointer.save(checkpoint / "state", {"target": params, "state": {"step": 1}})
        return folder
    flat = traverse_util.flatten_dict(params, sep=".")
    for name, array in flat.items():
        if array.ndim > 1:
            place = {"driver": "file", "path": str(checkpoint / f"target.{name}")}
            spec = {"driver": "zarr", "kvstore": place}
            stored = tensorstore.open(spec, create=True, dtype=array.dtype, shape=array.shape)
            stored.result().write(array).result()
            flat[name] = spec | {"kvstore": {"driver": "gfile", "path": f"target.{name}"}}
    tree = {"version": 3, "optimizer": {"target": traverse_util.unflatten_dict(flat, sep=".")}}
    (checkpoint / "checkpoint").write_bytes(serialization.msgpack_serialize(tree))
    return folder


def next_log_probabilities(params, log_mel, tokens, settings=SMALL):
    """Runs the whole network on one segment, head by head, with no memory."""

    def norm(weights, hidden):
        return hidden / np.sqrt((hidden**2).mean(-1, keepdims=True) + 1e-6) * weights["scale"]

    def attend(weights, asking, asked, is_causal=False):
        sides = {"query": asking, "key": asked, "value": asked}
        heads = [
            np.split(x @ weights[n]["kernel"], settings.num_heads, 1) for n, x in sides.items()
        ]
        outputs = []
        for query, key, value in zip(*heads, strict=True):
            scores = query @ key.T
            if is_causal:
                scores[np.triu_indices(len(scores), 1)] = -np.inf
            outputs.append(scipy.special.softmax(scores, axis=1) @ value)
        return np.hstack(outputs) @ weights["out"]["kernel"]

    def feed_forward(layer, hidden):
        normed = norm(layer["pre_mlp_layer_norm"], hidden)
        gate, value = (normed @ layer["mlp"][name]["kernel"] for name in ("wi_0", "wi_1"))
        gelu = gate / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (gate + 0.044715 * gate**3)))
        return gelu * value @ layer["mlp"]["wo"]["kernel"]

    encoder, decoder = params["encoder"], params["decoder"]
    frames = np.pad(log_mel.astype(float), [(0, settings.lengths["inputs"] - len(log_mel)), (0, 0)])
    hidden = frames @ encoder["continuous_inputs_projection"]["kernel"]
    hidden += cached_network.sinusoids(*hidden.shape)
    for number in range(settings.num_encoder_layers):
        layer = encoder[f"layers_{number}"]
        normed = norm(layer["pre_attention_layer_norm"], hidden)
        hidden += attend(layer["attention"], normed, normed)
        hidden += feed_forward(layer, hidden)
    encoded = norm(encoder["encoder_norm"], hidden)

    hidden = decoder["token_embedder"]["embedding"][[0, *tokens]].astype(float)
    hidden += cached_network.sinusoids(*hidden.shape)
    for number in range(settings.num_decoder_layers):
        layer = decoder[f"layers_{number}"]
        normed = norm(layer["pre_self_attention_layer_norm"], hidden)
        hidden += attend(layer["self_attention"], normed, normed, is_causal=True)
        normed = norm(layer["pre_cross_attention_layer_norm"], hidden)
        hidden += attend(layer["encoder_decoder_attention"], normed, encoded)
        hidden += feed_forward(layer, hidden)
    logits = norm(decoder["decoder_norm"], hidden) @ decoder["logits_dense"]["kernel"]
    return scipy.special.log_softmax(logits, axis=1)
