import mt3_events as me
from tests.support import building


def test_a_report_says_what_a_dataset_holds(tmp_path):
    chord_and_drum = me.Notes([0, 0, 0, 5], [2, 2, 2, 5], [60, 64, 67, 38], is_drum=[0, 0, 0, 1])
    duet = me.Notes([0, 1], [1, 3], [50, 70], program=[0, 40])
    building.with_noise(tmp_path / "in/train", "a", chord_and_drum, 6)
    building.with_noise(tmp_path / "in/test", "b", duet, 4)
    dataset = building.build(tmp_path / "in", tmp_path)
    contents = dataset.report().contents
    piano, drums = contents["splits"]["train"]["instruments"]
    assert [piano[key] for key in ("seconds", "notes", "lowest", "highest")] == [2, 3, 60, 67]
    assert (drums["name"], drums["notes"]) == ("Drums", 1)
    assert contents["splits"]["train"]["polyphony"]["max"] == 3
    longest = max(map(len, me.TokenFormat().encode(duet))) + 1
    assert contents["splits"]["test"]["target_lengths"]["max"] == longest
    assert contents["not_in_train"] == {"test": ["Violin"]}
    assert "train lacks: <b>Violin</b>" in (dataset.folder / "report.html").read_text()
