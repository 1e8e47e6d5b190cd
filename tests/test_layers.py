"""The layout that docs/architecture.md describes."""

import ast

from tests.support.building import python
from tests.support.manual import ROOT

PACKAGE = ROOT / "mt3_events"
FILES = [*PACKAGE.rglob("*.py"), *(PACKAGE / "tasks").glob("*.py")]  # `tasks` is a link.
MT3_NAMES = {"event_codec", "run_length_encoding", "spectrograms", "vocabularies"}
# Each has a level of its own, and imports only from those before it.
ORDER = """
    base files parallel event_codec notes audio tokens dedup augmentation bpe
    metrics texts corpora stored curation __init__ sampling inspection datasets spectrograms
    preprocessors vocabularies run_length_encoding feature_converters pipeline tasks
    gin training cli __main__
"""
LEVEL = {name: level for level, name in enumerate(ORDER.split())}
# These also do not import each other.
APART = [{"audio", "tokens"}, {"dedup", "augmentation"}, {"bpe", "metrics", "texts", "corpora"}]
LOWEST_USER = {
    "tensorflow": "datasets",
    "tensorflow_datasets": "datasets",
    "seqio": "preprocessors",
    "t5": "pipeline",
    "jax": "training",
    "flax": "training",
    "t5x": "training",
}
# Its records are TensorFlow's messages. It imports it only when it reads one.
EXCEPTIONS = {("magenta.py", "tensorflow")}


def subject_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(path):
    """Yields the parts of each dotted name that a file imports, wherever in the file."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def may_import(subject, other):
    are_apart = any({subject, other} <= group for group in APART)
    return subject == other or (LEVEL[other] < LEVEL[subject] and not are_apart)


def test_every_folder_has_a_level():
    assert set(map(subject_of, FILES)) == set(LEVEL)


def test_imports_point_down():
    upward = {
        (path.name, name[1])
        for path in FILES
        for name in imports(path)
        if name[0] == "mt3_events" and not may_import(subject_of(path), name[1])
    }
    assert upward == set()


def test_heavy_libraries_stay_in_the_upper_folders():
    too_low = {
        (path.name, library)
        for path in FILES
        for library, *_ in imports(path)
        if LEVEL[subject_of(path)] < LEVEL[LOWEST_USER.get(library, "base")]
    }
    assert too_low == EXCEPTIONS


def test_only_released_import_paths_lie_loose():
    loose = {path.stem for path in PACKAGE.glob("*.py")} - {"__init__", "__main__"}
    assert loose == MT3_NAMES | {"feature_converters"}


def test_the_package_and_the_command_start_without_tensorflow():
    code = (
        "import sys, mt3_events.cli.main; print({'tensorflow', 'seqio', 'jax'} & set(sys.modules))"
    )
    assert python("-c", code).stdout == "set()\n"
