import collections
import itertools
import json

import numpy as np
import pytest

import mt3_events as me
from mt3_events.cli.main import main
from mt3_events.curation.auditing import audit
from tests.support.disguises import DISGUISES, joined, tune


def pairs(root, pieces=None):
    for name, notes in (pieces or {}).items():
        (root / name).parent.mkdir(exist_ok=True)
        me.write_midi(notes, root / f"{name}.mid")
    found = [tuple(sorted((pair["a"], pair["b"]))) for pair in audit(root).to_json()["pairs"]]
    assert len(set(found)) == len(found)
    return set(found)


def plain(pitches, **columns):
    start = np.arange(len(pitches)) / 4
    return me.Notes(start, start + 0.2, pitches, **columns)


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_copy_is_found(tmp_path, disguise):
    parts = [tune(seed, 300).replace(track=seed, program=seed) for seed in range(3)]
    piece = me.Notes.from_array(np.concatenate([part.to_array() for part in parts]))
    pieces = {"a": piece, "b": disguise(piece, np.random.default_rng(0)), "c": tune(9, 300)}
    assert pairs(tmp_path, pieces) == {("a", "b")}


@pytest.mark.parametrize(
    "stock",
    [
        plain(np.tile([60, 62, 64, 65, 67, 69, 71, 72, 71, 69, 67, 65, 64, 62], 9)),
        plain(np.arange(30, 100)),
        plain([60] * 100),
        plain([36, 42, 38, 42, 36, 36, 38, 46] * 12, is_drum=True),
    ],
)
def test_stock_figures_make_no_copies(tmp_path, stock):
    assert pairs(tmp_path, {str(n): joined(tune(n, 40), stock) for n in range(2)}) == set()


def test_drums_and_short_pieces_match_when_equal(tmp_path):
    drums, short = plain([36, 38] * 20, is_drum=True), plain([60, 64])
    pieces = {"a": drums, "b": drums.replace(velocity=9), "c": drums[:-1]}
    pieces |= {"d": short, "e": short.replace(program=3), "f": plain([60, 65])}
    assert pairs(tmp_path, pieces) == {("a", "b"), ("d", "e")}


def test_a_crowd_gives_few_pairs_and_hides_no_leak(tmp_path):
    names = [f"{'test' if n % 50 == 49 else 'train'}/{n:03}" for n in range(100)]
    found = pairs(tmp_path, {s: joined(tune(n, 60), tune(999, 40)) for n, s in enumerate(names)})
    assert len(found) < 3 * len(names)  # Of 4,950.
    assert {b for a, b in found if a.startswith("test")} >= {n for n in names if "train" in n}


def test_the_command_prints_json_and_writes_a_page(tmp_path, capsys):
    name = "train/<img src=x onerror=alert(1)>"
    pairs(tmp_path, {name: tune(0, 60), "test/b": tune(0, 80)})
    (tmp_path / "<b>.mid").write_text("text")
    assert main(["audit", str(tmp_path), "--json", "--html", str(tmp_path / "r.html")]) == 0
    result, page = json.loads(capsys.readouterr().out), (tmp_path / "r.html").read_text()
    (pair,) = result["pairs"]
    assert (result["pieces"], result["skipped"][0]["file"]) == (2, "<b>.mid")
    assert ({pair["a"], pair["b"]}, pair["kind"]) == ({name, "test/b"}, "leak")
    assert page.count("<svg") == 4  # For each piece, the whole and the passage.
    assert "&lt;img src=x" in page
    assert "<img src=x" not in page
    assert "<b>.mid" not in page


def test_versions_of_real_songs(shared):
    root = shared / "data/duplicates/pop909"
    songs = collections.defaultdict(list)
    for file in sorted(path.relative_to(root) for path in root.rglob("*.mid")):
        songs[file.parts[0]].append(file.with_suffix("").as_posix())
    same = {pair for song in songs.values() for pair in itertools.combinations(sorted(song), 2)}
    found = pairs(root)
    assert len(same) == 243
    assert len(found & same) >= max(0.95 * len(same), 0.99 * len(found))
