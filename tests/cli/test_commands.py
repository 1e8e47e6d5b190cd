import os
import select
import socket

import matplotlib.image
import pytest

from mt3_events.cli.main import main
from tests.support import building


def command(*arguments, **options):
    return building.python("-m", "mt3_events", *arguments, **options)


# Python's own sockets raise an event. Proxies catch the rest: TensorFlow's go through libcurl.
DEMO = """
import os, sys
from mt3_events.cli.main import main
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
sys.exit(main(["demo", "--out", sys.argv[1]]))
"""


def test_the_demo_runs_and_opens_no_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        variables = {
            k: v for k, v in os.environ.items() if not k.upper().endswith(("_PROXY", "GCE_CHECK"))
        }
        variables |= {"http_proxy": address, "https_proxy": address}
        done = building.python("-c", DEMO, tmp_path / "kept", env=variables)
        assert select.select([proxy], [], [], 0)[0] == []
    assert done.returncode == 0, done.stderr
    assert "train/planted_leak: leak" in done.stdout
    assert "(8, 256, 512)" in done.stdout
    assert (tmp_path / "kept/example.png").exists()


def test_build_then_inspect(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    building.piece(tmp_path / "in", r"test/$\bad$", 0)
    assert main(["build", "in", "--name", "mine", "--data-dir", "data"]) == 0
    assert "1 piece " in capsys.readouterr().out
    assert main(["inspect", "mine_notes_ties_test", "--data-dir", "data", "--index", "1"]) == 0
    printed = capsys.readouterr().out
    assert "2.05 to 4.10 s" in printed
    assert " tie\n" in printed
    assert "median" in printed
    assert matplotlib.image.imread("mine_notes_ties_test.png").std() > 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build nowhere --name a", "nowhere does not exist"),
        ("build . --name my-data", "'my_data'"),
        ("build . --name a", "holds no piece"),
        ("inspect small_note_ties_vb1_train --data-dir {}", "small_notes_ties_vb1_train"),
        (
            "inspect large_notes_train --data-dir {}",
            "(built: small). Build it with: mt3-events build",
        ),
        ("inspect small --data-dir {}", "are small_notes_ties_vb1_train"),
        ("inspect small_notes_test --data-dir {} --index 99", "lower --index"),
        ("inspect small_notes_test --data-dir {} --split train", "use eval"),
        ("inspect small_notes_test --out a.txt", "--out a.txt"),
    ],
)
def test_a_mistake_gets_one_line(demo_data, tmp_path, capsys, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.format(demo_data).split()) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize("arguments", [["inspect", "none_notes_train"], ["build"]])
def test_errors_come_without_noise(arguments):
    done = command(*arguments)
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1, done.stderr
