import pytest

import mt3_events as me


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(data, **options):
        path.write_bytes(data)
        return me.read_midi(path, **options)

    path = tmp_path_factory.mktemp("midi") / "piece.mid"
    return read
