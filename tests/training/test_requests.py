import dataclasses
import json

import numpy as np
import pytest

import mt3_events as me
from mt3_events.training import model_dir
from mt3_events.training.transcriber import Transcriber
from tests.support import models

AUDIO = np.random.default_rng(0).normal(0, 0.1, 40_000)


def transcriber_with(folder, **settings):
    settings = dataclasses.replace(models.SMALL, **settings)
    return Transcriber(models.save(models.random_weights(), folder, settings))


def first_ids(transcriber, monkeypatch, **options):
    decoded = []
    notes_of = transcriber._notes_of
    monkeypatch.setattr(transcriber, "_notes_of", lambda ids: decoded.extend(ids) or notes_of(ids))
    transcriber(AUDIO, **options)
    return {tuple(segment.ids[:2]) for segment in decoded}


def test_no_other_instrument_comes_through_any_model(tmp_path, monkeypatch):
    transcriber = transcriber_with(tmp_path)
    band = me.Notes([0, 1, 2], [1, 2, 2], [60, 36, 40], program=[0, 0, 33], is_drum=[0, 1, 0])
    decoded = me.DecodedNotes(band, 0, 0, np.array([0.1, 0.2, 0.3]))
    monkeypatch.setattr(transcriber, "_notes_of", lambda segments: decoded)
    notes = transcriber(AUDIO, instruments="drums,bass")
    assert (notes, notes.confidence.tolist()) == (band[1:], [0.2, 0.3])
    assert transcriber(AUDIO) == band


def test_a_model_is_asked_only_if_it_has_learnt_to_be(tmp_path, monkeypatch):
    request = {tuple(models.SMALL.tokens.request("drums"))}
    plain = transcriber_with(tmp_path / "plain")
    assert first_ids(plain, monkeypatch, instruments="drums") != request
    sometimes = transcriber_with(tmp_path / "sometimes", takes_requests=True)
    assert first_ids(sometimes, monkeypatch) != request
    assert first_ids(sometimes, monkeypatch, instruments="drums") == request
    always = transcriber_with(tmp_path / "always", takes_requests=True, usual_request="drums")
    assert first_ids(always, monkeypatch) == request


def test_a_run_names_the_module_of_a_missing_encoding(tmp_path):
    model_dir.write_settings(
        tmp_path, dataclasses.replace(models.SMALL, encoding="notes_ties_pedal")
    )
    file = tmp_path / model_dir.SETTINGS_FILE
    fields = json.loads(file.read_text())
    assert fields["encoding_module"] == "mt3_events.tokens.pedal_encoding"
    file.write_text(json.dumps(fields | {"encoding": "beats", "encoding_module": "my_beats"}))
    with pytest.raises(me.InputError, match="--imports my_beats"):
        model_dir.read_settings(tmp_path)
