import dataclasses
import json

import pytest

import mt3_events as me
from mt3_events.training import model_dir
from mt3_events.training.settings import ModelSettings
from tests.support.manual import ROOT

STORED = ROOT / "tests/formats/1"
PIANO_FIELDS = {"vocab_config": me.VocabularyConfig(), "encoding": "notes", "grouping": "flat"}
PIANO = me.TokenFormat(**PIANO_FIELDS)


def test_a_token_format_equals_its_fields():
    settings = ModelSettings(token_format=PIANO)
    assert settings == ModelSettings(**PIANO_FIELDS)
    assert settings.tokens == PIANO
    assert ModelSettings().tokens == me.TokenFormat()


def test_the_token_format_is_not_a_field():
    settings = ModelSettings(token_format=PIANO)
    assert "token_format" not in dataclasses.asdict(settings)
    changed = dataclasses.replace(settings, encoding="onsets")
    assert changed.tokens == dataclasses.replace(PIANO, encoding="onsets")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "onsets", "token_format": PIANO}, "encoding differs"),
        ({"encoding": "chords"}, "chords"),
        ({"lengths": {"inputs": 256}}, "length of targets"),
        ({"emb_dim": 7}, "must be even, and at least 4"),
        ({"emb_dim": 2}, "must be even, and at least 4"),
        (
            {"merges": STORED / "merges.json", "lengths": {"inputs": 1000, "targets": 8}},
            "Learn them for 1000 frames",
        ),
    ],
)
def test_wrong_settings_are_refused(options, message):
    with pytest.raises(me.InputError, match=message):
        ModelSettings(**options)


def test_settings_are_stored_with_the_fields_of_format_1(tmp_path):
    model_dir.write_settings(tmp_path, model_dir.read_settings(STORED))
    (written,) = tmp_path.iterdir()
    fields = json.loads(written.read_text())
    assert me.SpectrogramConfig(**fields.pop("spectrogram_config")) == me.SpectrogramConfig()
    added = [fields.pop(name) for name in ("level", "takes_requests", "usual_request")]
    assert added == [None, False, None]
    assert fields.pop("harmonic_channels") == 0
    assert fields == json.loads((STORED / model_dir.SETTINGS_FILE).read_text())
