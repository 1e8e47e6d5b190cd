"""The options of text de-duplication."""

import dataclasses
import pathlib

from mt3_events.base.errors import InputError, check_count
from mt3_events.dedup.repeats import check_keep
from mt3_events.dedup.search import DEFAULT_MEMORY


@dataclasses.dataclass(frozen=True)
class TextOptions:
    """See `DedupTextConfig`, which has these fields."""

    text_key: str = "text"
    min_length: int = 100
    keep: str = "first"
    tokenizer: str | None = None
    size_file: str | None = None
    byterange_file: str | None = None
    drop_empty: bool = False
    memory_budget: int = DEFAULT_MEMORY

    def __post_init__(self) -> None:
        check_keep(self.keep)
        for name in ("min_length", "memory_budget"):
            check_count(name, getattr(self, name))
        if bool(self.size_file) != bool(self.byterange_file):
            raise InputError("Give both the size file and the byterange file, or neither")
        if self.size_file and self.tokenizer:
            raise InputError("The byterange file counts bytes; leave out the tokenizer")
        for file in self.files():
            if not file.is_file():
                raise InputError(f"{file} does not exist or is no file")

    def files(self) -> list[pathlib.Path]:
        return [pathlib.Path(f) for f in (self.tokenizer, self.size_file, self.byterange_file) if f]
