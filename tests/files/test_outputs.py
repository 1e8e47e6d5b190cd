import os

import pytest

from mt3_events.base.errors import InputError
from mt3_events.files.outputs import check_output


@pytest.mark.parametrize("content", ["", "my notes"])
def test_a_file_is_replaced_only_with_overwrite(tmp_path, content):
    path = tmp_path / "out.json"
    check_output(path, [], overwrite=False)
    path.write_text(content)
    with pytest.raises(InputError, match=r"out\.json exists.*--overwrite"):
        check_output(path, [], overwrite=False)
    check_output(path, [tmp_path, tmp_path / "absent.json"], overwrite=True)


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("name", ["in.json", "sub/../in.json", "symbolic.json", "hard.json"])
def test_an_input_is_never_replaced_under_any_name(tmp_path, name, overwrite):
    source = tmp_path / "in.json"
    source.write_text("{}")
    (tmp_path / "sub").mkdir()
    (tmp_path / "symbolic.json").symlink_to(source)
    (tmp_path / "hard.json").hardlink_to(source)
    with pytest.raises(InputError, match="is an input"):
        check_output(tmp_path / name, [source], overwrite)
    with pytest.raises(InputError, match="is an input"):
        check_output(source, [str(tmp_path / name)], overwrite)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_a_folder_or_a_pipe_is_never_replaced(tmp_path, make):
    make(tmp_path / "out")
    with pytest.raises(InputError, match="is not a file"):
        check_output(tmp_path / "out", [], overwrite=True)
