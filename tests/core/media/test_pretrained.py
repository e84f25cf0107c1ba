"""With the real models. Downloads are from a hub on this computer, which serves the real files."""

import shutil

import numpy as np
import pandas as pd
import pytest

from casesculpt import Cancelled, InputError, Settings, load, load_model, open_workspace, run
from casesculpt.errors import NotDownloaded
from casesculpt.space.encoders import photographs
from casesculpt.space.encoders.sentences import SentenceModel
from casesculpt.work import watching
from casesculpt.workspace import Workspace, save_workspace
from tests.media import MINILM, help_desk

VOTE = Settings(predictor="vote", similarity="given", stop=0.3)


def fetched(requests):
    return [path.rpartition("/")[2] for method, path in requests if method == "GET"]


def test_vectors_are_the_mean_of_the_model_s_tokens(minilm):
    import onnxruntime
    from tokenizers import Tokenizer

    frame = help_desk()[:30]
    tokenizer = Tokenizer.from_file(str(minilm["tokenizer.json"]))
    session, found = (
        onnxruntime.InferenceSession(str(minilm["onnx/model.onnx"])),
        load(frame, encoder="minilm").X,
    )
    for text, vector in zip(frame.message, found, strict=True):
        each = tokenizer.encode(text)  # Padded, as the file asks.
        inputs = {
            "input_ids": each.ids,
            "attention_mask": each.attention_mask,
            "token_type_ids": each.type_ids,
        }
        states = session.run(None, {name: np.array([row]) for name, row in inputs.items()})[0][0]
        total = np.array(each.attention_mask) @ states
        assert vector == pytest.approx(total / np.linalg.norm(total), abs=1e-5)


def test_a_download_is_asked_for_with_its_size_and_shows_progress(hub):
    asked, progress = [], []
    with pytest.raises(NotDownloaded):
        run(load("help-desk", encoder="minilm", download=False))
    assert not hub
    with pytest.raises(NotDownloaded):
        load("help-desk", encoder="pretrained", download=lambda *offer: asked.append(offer))
    assert asked == [(MINILM, "91 MB")] and not fetched(hub)

    with watching(lambda stage, done: progress.append((stage, done))):
        data = load("help-desk", encoder=MINILM)
    shares = [done for stage, done in progress if stage == f"Downloading {MINILM} (91 MB)"]
    assert fetched(hub) == ["tokenizer.json", "model.onnx"] and len(shares) > 3 and shares[-1] == 1
    hub.clear()
    result = run(data, VOTE)
    assert result.predict(["paper is stuck in the tray", "someone is impersonating us"])[0] == "printer"
    assert result.evaluation().after.mean() > run(load("help-desk"), VOTE).evaluation().after.mean()
    load("help-desk", encoder="minilm")
    assert not hub


def test_a_cancelled_download_leaves_no_model(hub):
    def cancel(stage, done):
        if done > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled), watching(cancel):
        load("help-desk", encoder="minilm")
    with pytest.raises(NotDownloaded):
        run(load("help-desk", encoder="minilm", download=False))


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ("no/such", "no such folder, and no such model"),
        ("some/other", "has no model.onnx. Texts need an ONNX copy"),
        ("pixels", "Unknown encoder 'pixels' for texts"),
        (".", "has no tokenizer.json"),
    ],
)
def test_a_wrong_name_is_explained(hub, encoder, message):
    with pytest.raises(InputError, match=message):
        load("help-desk", encoder=encoder)


def test_offline_is_explained(hub, monkeypatch, cli):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    status, _, said = cli("compress", "help-desk", "--encoder", "minilm")
    assert status and "offline" in said.splitlines()[-1] and not hub


def test_a_workspace_needs_no_model_and_a_model_file_fetches_none(minilm, tmp_path, request, cli, messages):
    result = run(load("help-desk", encoder="minilm"), VOTE)
    save_workspace(Workspace(result.sources, result), tmp_path / "w")
    result.save_model(tmp_path / "m")
    answers, hub = result.predict(messages), request.getfixturevalue("hub")
    opened = open_workspace(tmp_path / "w")
    assert np.array_equal(opened.run.X, result.X) and len(run(opened.sources, Settings(seed=3)).kept())
    with pytest.raises(NotDownloaded):
        load_model(tmp_path / "m").predict("hello")
    predict = "predict", tmp_path / "m", messages, "--out", tmp_path / "p.csv"
    assert "(--download)" in cli(*predict)[2] and not hub
    assert cli(*predict, "--download")[0] == 0
    assert load_model(tmp_path / "m").predict(messages).tolist() == answers.tolist()


def test_vectors_are_remembered_by_content_and_model(minilm, tmp_path, monkeypatch):
    encoded, encode = [], SentenceModel.encode
    monkeypatch.setattr(
        SentenceModel, "encode", lambda *given: encoded.append(len(given[2])) or encode(*given)
    )
    first = load(help_desk()[:40], encoder="minilm").X
    assert np.array_equal(load(help_desk()[:50][::-1], encoder="minilm").X[::-1][:40], first)

    (folder := tmp_path / "copy").mkdir()
    for name, path in minilm.items():
        shutil.copyfile(path, folder / name.removeprefix("onnx/"))
    assert np.array_equal(load(help_desk()[:40], encoder=folder).X, first) and encoded == [40, 10]
    (folder / "model.onnx").write_bytes(b"not a model")
    with pytest.raises(InputError, match="cannot encode texts"):
        run(load(help_desk()[:40], encoder=folder))

    (tmp_path / "cache" / "vectors.sqlite").write_bytes(b"damaged" * 100)
    assert pytest.approx(first, abs=1e-6) == load(help_desk()[:40], encoder="minilm").X


def test_a_model_that_has_changed_under_its_name_is_refused(minilm, tmp_path):
    (folder := tmp_path / "copy").mkdir()
    for name, path in minilm.items():
        shutil.copyfile(path, folder / name.removeprefix("onnx/"))
    run(load(help_desk()[::4], encoder=folder), VOTE).save_model(tmp_path / "m")
    assert len(load_model(tmp_path / "m").predict("My parcel is late")) == 1
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    with pytest.raises(InputError, match="has changed since"):
        load_model(tmp_path / "m").predict("My parcel is late")


def test_a_few_photographs_are_told_apart_by_subject(dinov2, shared, tmp_path):
    files = sorted((shared / "pictures").glob("*/000?.jpg"))  # `./run bench encoders` has all 800.
    frame = pd.DataFrame({"path": map(str, files), "label": [path.parent.name for path in files]})
    result = run(load(frame, encoder="dinov2"), Settings(predictor="vote", stop=0.2))
    assert result.evaluation().after.mean() >= 0.5
    result.save_model(tmp_path / "m")
    paths = [files[row] for row in result.test[:10]]
    expected = result.classes_[result.model().answers(result.X[result.test[:10]])]
    assert load_model(tmp_path / "m").predict(paths).tolist() == expected.tolist()


def test_without_the_extra_the_remedy_is_named(shapes, monkeypatch):
    monkeypatch.setattr(photographs, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="setup pictures"):
        load(shapes, encoder="dinov2")
