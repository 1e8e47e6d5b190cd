"""Small BPE tokenizers of several kinds."""

import json

import tokenizers
from tokenizers import decoders, models, pre_tokenizers, processors, trainers

from tests.support.texts import words

TEXTS = [words(seed, 3000) + " привет мир" * 30 for seed in range(3)]


def train(path, kind):
    options = {"vocab_size": 500, "special_tokens": ["<s>"], "show_progress": False}
    tokenizer = tokenizers.Tokenizer(models.BPE(byte_fallback=kind == "fallback"))
    if kind == "fallback":
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.decoder = decoders.Sequence([decoders.ByteFallback(), decoders.Metaspace()])
        options["special_tokens"] += [f"<0x{byte:02X}>" for byte in range(256)]
    elif kind == "suffix":
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.Whitespace(),
            decoders.BPEDecoder(),
        )
        options["end_of_word_suffix"] = "</w>"
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder, options["initial_alphabet"] = (
            decoders.ByteLevel(),
            pre_tokenizers.ByteLevel.alphabet(),
        )
    tokenizer.train_from_iterator(TEXTS, trainers.BpeTrainer(**options))
    tokenizer.add_special_tokens(["<late>"])
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    fields = json.loads(tokenizer.to_str())
    if kind == "strings":
        fields["model"]["merges"] = list(map(" ".join, fields["model"]["merges"]))
    path.write_text(json.dumps(fields))
    return path
