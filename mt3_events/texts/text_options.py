"""The options of text de-duplication, which serve as config keys and as the command's flags."""

import dataclasses
import pathlib

from mt3_events.base.errors import InputError, check_count
from mt3_events.base.option_fields import option
from mt3_events.dedup.repeats import KEEP, check_keep
from mt3_events.dedup.search import DEFAULT_MEMORY


# Not frozen: DedupTextConfig inherits from this and from TFDS's BuilderConfig, which is not frozen,
# and a dataclass cannot have bases of both kinds.
@dataclasses.dataclass(eq=False, kw_only=True)
class TextOptions:
    """What counts as a repeated passage, and how it is found and removed.

    Attributes:
        text_key: The feature or JSON field that holds the text.
        min_length: The shortest repeat that is removed, in bytes, or in tokens with a tokenizer.
        keep: `first` keeps a passage's first occurrence, and `none` removes all.
        tokenizer: A `tokenizer.json` or SentencePiece model, to count in its tokens.
        size_file: The `.size` file of deduplicate-text-datasets.
        byterange_file: The `.byterange` file that goes with it, to apply instead of searching.
        drop_empty: Whether documents that lose all their text are left out.
        memory_budget: The bytes that the search may use before it works through files.

    Raises:
        InputError: A value is out of range, two options do not go together, or a file is missing.
    """

    text_key: str = option("text", "default: %(default)s", metavar="KEY")
    min_length: int = option(
        100, "the shortest repeat to remove (default: %(default)s)", metavar="N"
    )
    keep: str = option("first", "which occurrence stays", choices=KEEP)
    tokenizer: str | None = option(
        None, "count tokens of this tokenizer.json or .model", metavar="FILE"
    )
    size_file: str | None = option(
        None, "the .size file of deduplicate-text-datasets", metavar="FILE"
    )
    byterange_file: str | None = option(
        None, "its .byterange file, to apply without a search", metavar="FILE"
    )
    drop_empty: bool = option(False, "leave out emptied documents")
    memory_budget: int = option(
        DEFAULT_MEMORY,
        "what the search may use before it works through files (default: 3 GiB)",
        metavar="BYTES",
    )

    def __post_init__(self) -> None:
        check_keep(self.keep)
        check_count("min_length", self.min_length)
        check_count("memory_budget", self.memory_budget)
        if bool(self.size_file) != bool(self.byterange_file):
            raise InputError("Give both the size file and the byterange file, or neither")
        if self.size_file and self.tokenizer:
            raise InputError("The byterange file counts bytes; leave out the tokenizer")
        for file in option_files(self):
            if not file.is_file():
                raise InputError(f"{file} does not exist or is no file")


def option_files(options: TextOptions) -> list[pathlib.Path]:
    """Returns the files that the options name."""
    names = (options.tokenizer, options.size_file, options.byterange_file)
    return [pathlib.Path(name) for name in names if name]
