"""Runs what the manual shows, and holds its list of public names to the code."""

import glob
import importlib.util
import pathlib
import re
import shlex
import shutil

import pytest

from mt3_events.cli.main import main
from tests.support import building, interface, models
from tests.support.manual import ROOT, blocks

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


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
def test_commands_and_snippets(page, at_home):
    shutil.rmtree("model", ignore_errors=True)
    if page == "docs/transcribing.md":
        models.save(models.random_weights(), pathlib.Path("model").absolute())
    for language, text in blocks(page):
        if language == "python":
            if "import torch" in text and not importlib.util.find_spec("torch"):
                continue  # CI has no PyTorch, and the page's other blocks should still run.
            exec(text, {})
        elif language == "sh":
            if "mt3-events train" in text or "t5x" in text:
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
    listed = {module: re.findall(r"`(\w+)`", names) for module, names in rows}
    modules = interface.public_modules()
    assert listed == {module: interface.listed_names(file) for module, file in modules.items()}
