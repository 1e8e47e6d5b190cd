"""Reads a model's weights from a checkpoint in either of T5X's formats, without T5X."""

import contextlib
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import orbax.checkpoint as ocp
import tensorstore
from etils import epath
from flax import serialization, traverse_util

from mt3_events.base.errors import InputError
from mt3_events.tokens.note_codec import EXTRA_IDS, FIRST_EVENT, embedding_rows
from mt3_events.training import model_dir
from mt3_events.training.decoding import cached_network, harmonic_front
from mt3_events.training.settings import ModelSettings

_MAX_CAUSE_CHARACTERS = 200


def read_weights(checkpoint: str, settings: ModelSettings) -> cached_network.Params:
    """Returns a checkpoint's weights as float32 arrays on the default device. It writes nothing.

    Raises:
        InputError: The checkpoint is damaged, or is of a model with other settings.
    """
    read = _read_orbax if model_dir.uses_orbax(checkpoint) else _read_older
    try:
        stored = traverse_util.flatten_dict(read(epath.Path(checkpoint)), sep="/")
    except Exception as error:  # Each of the three libraries has errors of its own.
        cause = (str(error).strip() or repr(error)).splitlines()[0][:_MAX_CAUSE_CHARACTERS]
        raise InputError(f"{checkpoint} is damaged, or has other settings: {cause}") from None
    expected = dict(weight_shapes(settings))
    for name in sorted(expected.keys() | stored.keys()):
        shape = getattr(stored.get(name), "shape", None)
        if shape != expected.get(name):
            raise InputError(
                f"The checkpoint has other settings: its {name} is {shape}, "
                f"not {expected.get(name)}"
            )
    arrays = {name: jnp.asarray(array, jnp.float32) for name, array in stored.items()}
    return traverse_util.unflatten_dict(arrays, sep="/")


def weight_shapes(settings: ModelSettings) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Yields the name and the shape of each weight that a model of these settings has."""
    width = settings.emb_dim
    heads_width = settings.num_heads * settings.head_dim
    vocabulary_size = embedding_rows(FIRST_EVENT + settings.tokens.codec.num_classes + EXTRA_IDS)

    def layer(prefix: str, attentions: dict[str, str]) -> Iterator[tuple[str, tuple[int, ...]]]:
        for attention, norm in attentions.items():
            yield f"{prefix}/{norm}/scale", (width,)
            for projection in ("query", "key", "value"):
                yield f"{prefix}/{attention}/{projection}/kernel", (width, heads_width)
            yield f"{prefix}/{attention}/out/kernel", (heads_width, width)
        yield f"{prefix}/pre_mlp_layer_norm/scale", (width,)
        for name in cached_network.input_names(settings):
            yield f"{prefix}/mlp/{name}/kernel", (width, settings.mlp_dim)
        yield f"{prefix}/mlp/wo/kernel", (settings.mlp_dim, width)

    depth = settings.spectrogram_config.num_mel_bins
    if settings.harmonic_channels:
        depth = harmonic_front.DEPTH
        for name, shape in harmonic_front.weight_shapes(settings.harmonic_channels).items():
            yield f"encoder/harmonics/{name}", shape
    yield "encoder/continuous_inputs_projection/kernel", (depth, width)
    for number in range(settings.num_encoder_layers):
        yield from layer(f"encoder/layers_{number}", {"attention": "pre_attention_layer_norm"})
    yield "encoder/encoder_norm/scale", (width,)

    yield "decoder/token_embedder/embedding", (vocabulary_size, width)
    decoder_attentions = {
        "self_attention": "pre_self_attention_layer_norm",
        "encoder_decoder_attention": "pre_cross_attention_layer_norm",
    }
    for number in range(settings.num_decoder_layers):
        yield from layer(f"decoder/layers_{number}", decoder_attentions)
    yield "decoder/decoder_norm/scale", (width,)
    yield "decoder/logits_dense/kernel", (width, vocabulary_size)


def _read_orbax(checkpoint: epath.Path) -> dict[str, Any]:
    """Reads the weights, and not the optimizer's state, whatever devices they were saved from."""
    with contextlib.closing(ocp.PyTreeCheckpointHandler()) as handler:
        folder = checkpoint / "state"
        wanted = {"target": handler.metadata(folder).tree["target"]}
        as_numpy = jax.tree.map(lambda _: ocp.RestoreArgs(restore_type=np.ndarray), wanted)
        request = ocp.args.PyTreeRestore(wanted, restore_args=as_numpy, partial_restore=True)
        return handler.restore(folder, args=request)["target"]


def _read_older(checkpoint: epath.Path) -> dict[str, Any]:
    """Reads MT3's format: a MessagePack tree, whose large arrays are Zarr folders beside it."""
    tree = serialization.msgpack_restore((checkpoint / "checkpoint").read_bytes())

    def is_reference(node: Any) -> bool:
        return isinstance(node, dict) and "kvstore" in node

    def read(node: Any) -> Any:
        if not is_reference(node):
            return node
        # Only the folder's name is taken, so that a checkpoint cannot point anywhere else.
        name = epath.Path(node.get("path") or node["kvstore"]["path"]).name
        place = (checkpoint / name).as_uri()
        array = tensorstore.open({"driver": "zarr", "kvstore": place}, read=True).result()
        values = array.read().result()
        return values.view(jnp.bfloat16) if values.dtype == np.uint16 else values

    return jax.tree.map(read, tree.get("optimizer", tree)["target"], is_leaf=is_reference)
