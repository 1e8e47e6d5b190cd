"""`ModelSettings`: everything that is needed to use a model's weights."""

import dataclasses
from collections.abc import Mapping, Sequence

from mt3_events.audio.levels import InputLevel, check_level
from mt3_events.audio.mel_filters import MT3_SPECTROGRAM, SpectrogramConfig, check_config
from mt3_events.base.errors import InputError, check_count
from mt3_events.bpe import EventMerges
from mt3_events.notes import groupings
from mt3_events.notes.instruments import Instruments
from mt3_events.tokens.note_codec import VocabularyConfig
from mt3_events.tokens.token_format import TokenFormat, settle_format

__all__ = ["ModelSettings"]

DECODINGS = ("greedy", "grammar")
DEFAULT_DECODING = "greedy"

_TOKEN_FIELDS = tuple(field.name for field in dataclasses.fields(TokenFormat))
# Positions are written as sines and cosines, of a highest and a lowest frequency at least.
_MIN_EMB_DIM = 4


@dataclasses.dataclass(frozen=True)
class ModelSettings:
    """The tokens, the lengths and the network of a model. The defaults are MT3's.

    A training run stores these in its model directory, as `mt3_events.json`.

    Args:
        vocab_config: The time grid and the number of velocity bins.
        encoding: `onsets` (a bare pitch for each note), `notes` (note-ons and note-offs) or
            `notes_ties` (each segment also opens with the notes that still sound).
        grouping: Which programs count as one: `full` (none), `midi_class`, `slakh`, `flat` (all),
            a mapping from programs to those that replace them, or a table's file.
        lengths: The length of a segment's `inputs`, in frames, and of its `targets`, in
            tokens.
        log_mel_in_model: Whether the model takes frames of raw audio, and computes the log-mel
            spectrogram itself. The same weights serve either way.
        emb_dim: The width of the embeddings and of each layer's output. Even, and at least 4.
        num_heads: The number of attention heads in a layer.
        head_dim: The width of one attention head.
        mlp_dim: The hidden width of a layer's feed-forward block.
        num_encoder_layers: The depth of the encoder.
        num_decoder_layers: The depth of the decoder.
        mlp_activations: The activations of the feed-forward block, by their names in Flax, or
            `linear`. Their outputs are multiplied, so the default is a gated GELU.
        dropout_rate: The share of activations that are dropped in training.
        dtype: The type of the activations, such as `float32` or `bfloat16`.
        merges: Learnt merges of events, or their file.
        token_format: `vocab_config`, `encoding`, `grouping` and `merges` as one value. It sets
            those four fields and is not kept itself; read it back as `tokens`.
        spectrogram_config: The sample rate, the hop and the number of mel bins of the inputs.
        level: What each segment is brought to before a model hears it: `peak` for a peak of 1, a
            root mean square in decibels, or None to leave it. A run sets that of its task.
        takes_requests: Whether it has learnt to be asked for instruments. A run sets this too.
        usual_request: What it is asked for by default, if it has never seen targets without one.
        harmonic_channels: If not 0, the encoder begins with a convolution of this width over each
            pitch's harmonics, with which a small model learns pitches far sooner. MT3 has none.

    Raises:
        InputError: A value is unknown or out of range, a file cannot be read, the merges are for
            another vocabulary or for shorter segments, or a field contradicts `token_format`.

    Example:
        >>> import mt3_events as me
        >>> from mt3_events.training.settings import ModelSettings
        >>> piano = me.TokenFormat(encoding="notes", grouping="flat")
        >>> settings = ModelSettings(emb_dim=256, token_format=piano)
        >>> settings.encoding, settings.lengths
        ('notes', {'inputs': 256, 'targets': 1024})
        >>> settings.tokens == piano
        True
    """

    # mt3_events.json lists the fields in this order.
    vocab_config: VocabularyConfig = TokenFormat.vocab_config
    encoding: str = TokenFormat.encoding
    grouping: groupings.GroupingLike = TokenFormat.grouping
    lengths: Mapping[str, int] = dataclasses.field(
        default_factory=lambda: {"inputs": 256, "targets": 1024}
    )
    log_mel_in_model: bool = False
    emb_dim: int = 512
    num_heads: int = 6
    head_dim: int = 64
    mlp_dim: int = 1024
    num_encoder_layers: int = 8
    num_decoder_layers: int = 8
    mlp_activations: Sequence[str] = ("gelu", "linear")
    dropout_rate: float = 0.1
    dtype: str = "float32"
    merges: EventMerges | None = TokenFormat.merges
    token_format: dataclasses.InitVar[TokenFormat | None] = None
    spectrogram_config: SpectrogramConfig = MT3_SPECTROGRAM
    level: InputLevel = None
    takes_requests: bool = False
    usual_request: str | None = None
    harmonic_channels: int = 0

    def __post_init__(self, token_format: TokenFormat | None) -> None:
        token_fields = {name: getattr(self, name) for name in _TOKEN_FIELDS}
        tokens = settle_format(token_format, **token_fields)
        for name in ("inputs", "targets"):
            check_count(f"The length of {name}", self.lengths.get(name))
        if self.harmonic_channels:
            check_count("harmonic_channels", self.harmonic_channels)
        check_level(self.level)
        check_config(self.spectrogram_config)
        tokens.check_segment_frames(self.lengths["inputs"], self.spectrogram_config)
        if self.emb_dim % 2 != 0 or self.emb_dim < _MIN_EMB_DIM:
            raise InputError(
                f"emb_dim is {self.emb_dim}; it must be even, and at least {_MIN_EMB_DIM}"
            )

        # Files become their contents and lists tuples, so that stored settings compare equal.
        for name in _TOKEN_FIELDS:
            object.__setattr__(self, name, getattr(tokens, name))
        object.__setattr__(self, "mlp_activations", tuple(self.mlp_activations))

    @property
    def tokens(self) -> TokenFormat:
        """The format of the tokens that the model writes."""
        return TokenFormat(self.vocab_config, self.encoding, self.grouping, self.merges)

    def request_for(self, instruments: Instruments | None) -> tuple[int, ...]:
        """Spells what the model is given before it predicts.

        Args:
            instruments: Those that are wanted, or None for all.

        Returns:
            The ids of a request. There are none for a model that has never seen one.
        """
        if not self.takes_requests:
            return ()
        return tuple(self.tokens.request(instruments or self.usual_request).tolist())


def token_differences(found: TokenFormat, expected: TokenFormat) -> str:
    """Says how one format differs from another, or returns an empty text."""
    found_values = dataclasses.asdict(found.vocab_config)
    expected_values = dataclasses.asdict(expected.vocab_config)
    for name in ("encoding", "grouping"):
        found_values[name] = getattr(found, name)
        expected_values[name] = getattr(expected, name)
    differences = [
        f"its {name} is {value!r}, not {expected_values[name]!r}"
        for name, value in found_values.items()
        if value != expected_values[name]
    ]
    if found.merges != expected.merges:
        differences.append("its merges differ")
    return "; ".join(differences)


# For the checkpoints that magenta/mt3 publishes, which do not state their settings.
PRESETS = {
    "mt3": ModelSettings(),
    "ismir2021": ModelSettings(
        vocab_config=VocabularyConfig(num_velocity_bins=127),
        encoding="notes",
        grouping="flat",
        lengths={"inputs": 512, "targets": 1024},
    ),
}
