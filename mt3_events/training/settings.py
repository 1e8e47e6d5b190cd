"""All that is needed to use a model's weights."""

import dataclasses
from collections.abc import Mapping, Sequence

from mt3_events.base.errors import InputError, check_count
from mt3_events.bpe import EventMerges
from mt3_events.notes import groupings
from mt3_events.tokens import encodings
from mt3_events.tokens.note_codec import ONE_BIN, VocabularyConfig

__all__ = ["ModelSettings"]


@dataclasses.dataclass(frozen=True)
class ModelSettings:
    """The tokens, the lengths and the network of a model. The defaults are MT3's.

    Attributes:
        lengths: The frames of `inputs` and the tokens of `targets`.
        log_mel_in_model: Whether the model takes raw frames. The weights serve either way.
        merges: Learnt merges, which may be given as their file.
    """

    vocab_config: VocabularyConfig = ONE_BIN
    encoding: str = "notes_ties"
    grouping: groupings.GroupingLike = "full"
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
    merges: EventMerges | None = None

    def __post_init__(self) -> None:
        encodings.get_encoding(self.encoding)
        object.__setattr__(self, "grouping", groupings.frozen(self.grouping))
        for name in ("inputs", "targets"):
            check_count(f"The length of {name}", self.lengths.get(name))
        if self.merges:
            object.__setattr__(self, "merges", EventMerges.load(self.merges))
            self.merges.check(self.vocab_config, self.lengths["inputs"])
        if self.emb_dim % 2 or self.emb_dim < 4:
            raise InputError(f"emb_dim is {self.emb_dim}; it must be even, and at least 4")
        object.__setattr__(self, "mlp_activations", tuple(self.mlp_activations))


# For the checkpoints that magenta/mt3 publishes, which do not state their settings.
PRESETS = {
    "mt3": ModelSettings(),
    "ismir2021": ModelSettings(
        VocabularyConfig(), "notes", "flat", {"inputs": 512, "targets": 1024}
    ),
}
