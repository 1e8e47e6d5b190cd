import json

import pytest
import tokenizers
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.bpe import add_words
from mt3_events.cli.main import main
from tests.support.tokenizing import TEXTS, train

WORDS = ["中", "中文", "文字", "привет", "приветствие", "🎹", "abcabc", "bca"]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return train(tmp_path_factory.mktemp("base") / "tokenizer.json", "pairs")


def load(path):
    return tokenizers.Tokenizer.from_file(str(path))


def check(before, after, report, added):
    """Returns the ids that mean something else now."""
    old = load(before)
    new = load(after)
    for word in added:
        ids = new.encode(word, add_special_tokens=False).ids
        assert (ids, new.decode(ids)) == ([report["words"][word]], word)
    assert new.get_added_tokens_decoder() == old.get_added_tokens_decoder()
    numbers = range(new.get_vocab_size())
    changes = [{"id": i, "old": old.id_to_token(i), "new": new.id_to_token(i)} for i in numbers]
    assert [row for row in changes if row["old"] != row["new"]] == report["ids"]
    return [row["id"] for row in report["ids"] if row["old"]]


@pytest.mark.parametrize("kind", ["pairs", "strings", "fallback", "suffix"])
def test_ids_are_appended(tmp_path, kind):
    original = train(tmp_path / "in.json", kind)
    report = add_words(original, WORDS, tmp_path / "out.json")
    assert check(original, tmp_path / "out.json", report, WORDS) == []
    merges = json.loads((tmp_path / "out.json").read_text())["model"]["merges"]
    assert isinstance(merges[-1], str) == (kind == "strings")


@settings(max_examples=25)
@given(st.lists(st.text("abc中文é", min_size=1, max_size=6), max_size=9), st.text())
@example(["中文", "é"], "中é")
def test_rare_ids_are_reused_and_any_text_round_trips(base, added, text):
    out = base.with_name("out.json")
    report = add_words(base, added, out, corpus=TEXTS[:1], overwrite=True)
    reused = check(base, out, report, added)
    assert len(reused) == len(report["ids"])
    assert all(number > 256 for number in reused)  # Not a byte, nor the special token.
    new = load(out)
    assert new.get_vocab_size() == load(base).get_vocab_size()
    assert new.decode(new.encode(text + TEXTS[1]).ids) == text + TEXTS[1]


def test_spares_that_are_needed_stay(base, tmp_path):
    tokens = [load(base).id_to_token(number) for number in range(500)]
    merges = json.loads(base.read_text())["model"]["merges"]
    needed = next(left for left, _ in merges if len(left) > 1)
    last = tokens[-3:]
    spare = ["<s>", "a", needed, "no such token", *last]
    report = add_words(base, ["中"], tmp_path / "a.json", spare=spare)
    assert check(base, tmp_path / "a.json", report, ["中"]) == [498, 499]
    assert set(report["kept_spares"]) == set(spare) - set(last)
    with pytest.raises(me.InputError, match="5 ids are needed, and only 2 are spare"):
        add_words(base, ["中文", load(base).decode([499])], tmp_path / "b.json", spare=spare)
    assert not (tmp_path / "b.json").exists()


def test_the_command(base, tmp_path, capsys):
    lists = ["中文\nab1\nщи\n", "\ufeffщи \r\n\r\n中文\r\nab1\r\n中文"]
    for number, text in enumerate(lists):
        (tmp_path / "w.txt").write_bytes(text.encode())
        command = ["vocab", "add", str(base), "--words", str(tmp_path / "w.txt"), "--with-space"]
        assert main([*command, "--out", str(tmp_path / f"{number}.json")]) == 0
        assert "'ab1': the pre-tokenizer splits it into ['ab', '1']" in capsys.readouterr().err
    assert (tmp_path / "0.json").read_bytes() == (tmp_path / "1.json").read_bytes()
    assert len(json.loads((tmp_path / "0.report.json").read_text())["words"]) == 4
    assert main([*command, "--out", str(tmp_path / "2.json"), "--strict"]) == 1
    assert "'ab1' cannot be one token" in capsys.readouterr().err


def test_a_file_is_replaced_only_on_request(base, tmp_path):
    add_words(base, ["中"], tmp_path)
    with pytest.raises(me.InputError, match=r"tokenizer\.json exists"):
        add_words(base, ["文"], tmp_path)
    with pytest.raises(me.InputError, match="is an input"):
        add_words(tmp_path / "tokenizer.json", ["文"], tmp_path, overwrite=True)


def test_transformers_loads_it(base, tmp_path):
    report = add_words(base, WORDS, tmp_path)
    loaded = transformers.PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json"))
    assert loaded("中文")["input_ids"] == [0, report["words"]["中文"]]
