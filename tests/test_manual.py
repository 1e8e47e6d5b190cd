"""Runs what the manual shows, and holds its list of public names to the code."""

import contextlib
import glob
import importlib
import re
import shlex
import shutil

import pytest

from mt3_events.cli.main import main
from mt3_events.corpora import layouts
from tests.support import building, texts, tokenizing
from tests.support.manual import ROOT, blocks

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


@pytest.fixture(scope="module")
def home(demo_corpus, tmp_path_factory):
    """The files and the dataset that the pages speak of."""
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(demo_corpus, folder / "music")
    texts.write(folder / "texts/a.jsonl", [texts.words(0, 300)] * 2)
    tokenizing.train(folder / "tokenizer.json", "pairs")
    (folder / "words.txt").write_text("中文\n", "utf-8")
    building.build(folder / "music", folder / "data")
    return folder


def run(command):
    program, *words = shlex.split(command)
    words = [
        found for word in words for found in (sorted(glob.glob(word)) if "*" in word else [word])
    ]
    if program == "mt3-events" and words[0] != "train":
        assert main(words) == 0, command
    elif program != "make":  # That is what runs these tests.
        modules = {"mt3-events": "mt3_events", "tfds": "tensorflow_datasets.scripts.cli.main"}
        done = building.python(*(["-m", modules[program]] if program in modules else []), *words)
        assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_commands_and_snippets(page, home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setenv("TFDS_DATA_DIR", str(home / "data"))
    monkeypatch.setattr(layouts, "_LAYOUTS", dict(layouts._LAYOUTS))
    shutil.rmtree("model", ignore_errors=True)
    for language, text in blocks(page):
        if language == "python":
            exec(text, {})
        elif language == "sh":
            if "model" in text:
                pytest.importorskip("t5x", reason="T5X is absent; see docs/training.md")
            for command in text.replace("\\\n", " ").splitlines():
                run(command)


def test_links():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)]+)\)", (ROOT / page).read_text()):
            file, _, anchor = target.partition("#")
            path = (ROOT / page).parent / file if file else ROOT / page
            assert path.exists(), (page, target)
            if anchor:
                titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles
                ], (page, target)


def test_every_public_name_is_listed():
    rows = re.findall(r"^\| `(\S+)` \| (.*) \|", (ROOT / "docs/api.md").read_text(), re.M)
    files = [*ROOT.glob("mt3_events/**/*.py"), *ROOT.glob("tasks/*.py")]
    assert len(rows) == len({path.resolve() for path in files if "\n__all__" in path.read_text()})
    for module, names in rows:
        with (
            contextlib.suppress(ModuleNotFoundError)
            if ".training." in module
            else contextlib.nullcontext()
        ):
            assert re.findall(r"`(\w+)`", names) == importlib.import_module(module).__all__
