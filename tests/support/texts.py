"""Documents without chance repeats, and files of them."""

import json
import string

import numpy as np


def words(seed, size):
    return "".join(np.random.default_rng(seed).choice(list(string.ascii_lowercase + "    "), size))


def write(path, texts, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [{"id": number, "text": text, **fields} for number, text in enumerate(texts)]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read(path):
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines()]


def byterange_options(folder, lengths, *ranges):
    np.cumsum([0, *(size + 6 for size in lengths)], dtype="<u8").tofile(folder / "a.size")
    (folder / "a.ranges").write_text("log\nout\n" + "".join(f"{a} {b}\n" for a, b in ranges))
    return ["--size-file", str(folder / "a.size"), "--byterange-file", str(folder / "a.ranges")]
