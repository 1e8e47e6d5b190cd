import os
import pathlib
import shutil

import hypothesis
import pytest

from mt3_events.corpora import synthetic

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("MT3_EVENTS_EXAMPLES", 100)),
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Real files and the reference's outputs, which their licences keep out of the project."""
    default = pathlib.Path(__file__).resolve().parents[2] / "shared"
    folder = pathlib.Path(os.environ.get("MT3_EVENTS_SHARED", default))
    if not (folder / "reference").is_dir():
        pytest.skip("the real test data is absent; set MT3_EVENTS_SHARED")
    return folder


@pytest.fixture(scope="session")
def demo_corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    synthetic.write_demo_corpus(root)
    return root


@pytest.fixture(scope="session")
def demo_data(demo_corpus, tmp_path_factory):
    """A data directory with the demo corpus built as `small`."""
    from tests.support.building import build

    data_dir = tmp_path_factory.mktemp("data")
    build(demo_corpus, data_dir, name="small")
    return data_dir


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The dataset `crowded`, with each piece's samples and notes."""
    from tests.support.crowded import build_corpus

    return build_corpus(tmp_path_factory.mktemp("crowded"), tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def peer():
    """Makes magenta/mt3 importable."""
    if "MT3_EVENTS_PEER" not in os.environ:
        pytest.skip("magenta/mt3 is absent; set MT3_EVENTS_PEER to its checkout")
    from benchmarks import peer

    peer.load(pathlib.Path(os.environ["MT3_EVENTS_PEER"]))


@pytest.fixture(scope="session")
def home(demo_corpus, tmp_path_factory):
    """The files and the dataset that the manual and the docstrings speak of."""
    from tests.support import building, texts, tokenizing

    folder = tmp_path_factory.mktemp("home")
    shutil.copytree(demo_corpus, folder / "music")
    texts.write(folder / "texts/a.jsonl", [texts.words(0, 300)] * 2)
    tokenizing.train(folder / "tokenizer.json", "pairs")
    (folder / "words.txt").write_text("中文\n", "utf-8")
    building.build(folder / "music", folder / "data")
    return folder


@pytest.fixture
def at_home(home, monkeypatch):
    """Works in `home`, and forgets any layout that is registered meanwhile."""
    from mt3_events.corpora import layouts

    monkeypatch.chdir(home)
    monkeypatch.setenv("TFDS_DATA_DIR", str(home / "data"))
    monkeypatch.setattr(layouts, "_LAYOUTS", dict(layouts._LAYOUTS))
