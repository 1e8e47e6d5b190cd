"""Imports point down the table in docs/architecture.md."""

import ast
import pathlib

import mt3_events
from tests.support.building import python

PACKAGE = pathlib.Path(mt3_events.__file__).parent
LAYERS = [
    ["errors", "event_codec", "note_codec", "progress", "tables", "text_files", "workers"],
    ["notes"],
    ["corpora", "dedup", "texts", "bpe", "metrics", "sampling", "stored", "reports", "__init__"],
    ["preprocessors", "run_length_encoding", "spectrograms", "vocabularies"],
    ["datasets"],
    ["transcription", "tasks", "feature_converters", "gin"],
    ["training"],
    ["cli", "__main__"],
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
HEAVY = {"tensorflow": 3, "seqio": 3, "tensorflow_datasets": 4, "jax": 6, "flax": 6, "t5x": 6}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_down():
    upward = []
    for path in [*PACKAGE.rglob("*.py"), *(PACKAGE / "tasks").glob("*.py")]:
        level = LEVEL[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for top, *rest in imported(path):
            if (LEVEL[rest[0]] if top == "mt3_events" else HEAVY.get(top, 0)) > level:
                upward.append((path.name, top, *rest))
    assert upward == []


def test_the_package_and_the_command_start_without_tensorflow():
    code = (
        "import sys, mt3_events.cli.main; print({'tensorflow', 'seqio', 'jax'} & set(sys.modules))"
    )
    assert python("-c", code).stdout == "set()\n"
