import json
import math
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casesculpt import InputError, Settings, StreamSettings, load, load_model, open_workspace, replay, run
from casesculpt.compress.exports import script, write_kept, write_predictions
from casesculpt.files import limits
from casesculpt.space.encoders import ngrams
from casesculpt.workspace import Workspace, save_workspace
from tests.media import help_desk

VOTE = Settings(predictor="vote", similarity="discriminant", stop=0.3)
texts = st.lists(st.text("abA ßé漢😀", max_size=12), min_size=1, max_size=6).map(lambda some: some + some[:1])


def literal_counts(text):
    padded, counts = f" {text.casefold()} ", Counter()
    for length in range(2, 6):
        for start in range(len(padded) - length + 1):
            value = 0
            for letter in padded[start : start + length]:
                value = (value ^ value >> 32 ^ ord(letter)) * 0x9E3779B97F4A7C15 % 2**64
            counts[value >> 42] += 1
    return counts


@given(texts)
def test_runs_are_counted_as_one_by_one(some):
    counts = ngrams.count_runs(some)
    for row, text in enumerate(some):
        found = counts[[row]]
        assert dict(zip(found.indices.tolist(), found.data.tolist(), strict=True)) == literal_counts(text)


@given(texts, texts)
def test_vectors_are_tf_idf_on_the_learnt_axes(training, others):
    encoder = ngrams.NGrams()
    learnt = encoder.learn(np.array(training, object))
    holders = Counter(bucket for text in training for bucket in literal_counts(text))
    rarity = [math.log((1 + len(training)) / (1 + holders[each])) + 1 for each in learnt["buckets"].tolist()]
    for text, vector in zip(others, encoder.vectors(np.array(others, object), learnt), strict=True):
        counts = literal_counts(text)
        logs = [1 + math.log(counts[each]) if counts[each] else 0 for each in learnt["buckets"].tolist()]
        weights = np.multiply(logs, rarity)
        expected = weights / (np.linalg.norm(weights) or 1) @ learnt["axes"].astype(float)
        if (length := np.linalg.norm(expected)) > 0.01 or not weights.any():
            assert vector == pytest.approx(expected / (length or 1), abs=1e-3)


def kinds(data):
    return {column.name: (column.kind, column.role) for column in data.columns}


def test_sentences_are_the_feature_when_there_is_no_other(messages):
    data = load(messages)
    assert kinds(data) == {"message": ("text", "feature"), "topic": ("category", "class")}
    assert data.describe()["text_features"] == ["message"] and len(data.X) == 240 and data.X.shape[1] > 20


def test_beside_other_features_they_count_only_when_named():
    frame = help_desk().assign(minutes=np.random.default_rng(0).normal(size=240), id=range(240))
    assert load(frame, "topic").feature_names == ["minutes"]
    assert "To compare rows by message too" in " ".join(load(frame, "topic").notes)
    for choice in ({"text": "Message"}, {"text": 1}, {"roles": {"message": "feature"}}):
        assert kinds(load(frame, "topic", **choice))["message"] == ("text", "feature")

    result = run(load(frame, "topic", text="message"), Settings(predictor="vote", similarity="weights"))
    assert result.space.importance[0] == 1 and result.space.importance[1] < 0.5
    vectors, owners = result.space.given.vectors(result.X[result.train]), result.space.owners
    assert vectors[:, owners == 0].var(axis=0).sum() == pytest.approx(vectors[:, owners == 1].var())


@pytest.mark.parametrize(
    "stems",
    [
        ("打印机卡纸了", "我忘记了密码"),
        ("принтер", "пароль"),
        ("طابعة", "كلمة السر"),
        ("bad printer", "login"),
    ],
)
def test_short_texts_and_any_script_are_recognised(stems):
    endings = [chr(0x4E00 + 7 * i) + chr(97 + i % 26) for i in range(40)]
    frame = pd.DataFrame({"q": [f"{stems[i % 2]} {endings[i]}" for i in range(40)], "kind": ["p", "l"] * 20})
    result = run(load(frame), Settings(predictor="vote"))
    assert result.evaluation().after.all() and result.predict(list(stems)).tolist() == ["p", "l"]


def test_codes_do_not_pass_for_texts():
    frame = pd.DataFrame({"ticket": [f"AB-{i:04}" for i in range(40)], "kind": ["p", "l"] * 20})
    with pytest.raises(InputError, match="no usable column"):
        run(load(frame, "kind"))


def test_test_rows_steer_nothing():
    frame = help_desk()
    first = run(load(frame), VOTE)
    frame.loc[first.test, "message"] = [f"quite another thing to say, number {row}" for row in first.test]
    second = run(load(frame), VOTE)
    assert np.array_equal(first.X[first.train], second.X[second.train])
    assert first.kept().tolist() == second.kept().tolist()


def test_spacing_composition_and_format_change_nothing(tmp_path):
    frame = help_desk().replace("laptop", "café laptop", regex=True)
    clean = run(load(frame), VOTE)
    frame["message"] = [
        f" {unicodedata.normalize('NFD', text)}\n".replace(" ", "  ").replace("'", "’")
        for text in frame.message
    ]
    frame.to_csv(tmp_path / "a.csv", index=False, sep=";", encoding="utf-16")
    frame.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text("\r\n\r\n".join(map(json.dumps, frame.to_dict("records"))), "utf-8-sig")
    (tmp_path / "a.txt").write_text(f"// Exported\n```\n{frame.to_json(orient='records', lines=True)}```\n")
    for path in sorted(tmp_path.glob("a.*")):
        assert np.array_equal(run(load(path), VOTE).X, clean.X), path.name


def test_copies_stay_on_one_side_and_empty_texts_are_passed_over():
    frame = pd.concat([help_desk(), help_desk()[:60]], ignore_index=True)
    frame.loc[[100, 101], "message"] = [" ", None]
    result = run(data := load(frame), VOTE)
    assert not set(frame.message[result.test]) & set(frame.message[result.train])
    assert "Rows 101 and 102 have nothing to compare them by, and are passed over." in data.notes
    assert not {100, 101} & {*result.train, *result.test, *replay(data, StreamSettings(held_out=0)).ids}


def test_a_saved_model_takes_raw_sentences(messages, tmp_path):
    result = run(load(messages), VOTE)
    result.save_model(path := tmp_path / "desk.casemodel")
    model, frame = load_model(path), help_desk()
    assert model.predict("the printer has jammed again").tolist() == ["printer"]
    expected = result.classes_[result.model().answers(result.X)]
    for rows in (frame, frame.message, frame.message.tolist(), messages, str(messages)):
        assert model.predict(rows).tolist() == expected.tolist()
    assert model.neighbours([frame.message[result.kept()[0]]], 1).name[0] == frame.message[result.kept()[0]]
    assert set(model.schema.table.column(0)) == set(frame.message[result.kept()])
    with pytest.raises(InputError, match="no file"):
        model.predict("mistyped.csv")
    with pytest.warns(UserWarning, match="nothing to go by"):
        model.predict(["hello", ""])

    pd.DataFrame({"id": [1, 2], "message": ["reset my password", ""]}).to_csv(tmp_path / "n.csv", index=False)
    write_predictions(model, tmp_path / "n.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == ["1,reset my password,password", "2,,"]


def test_a_workspace_and_a_script_give_the_same_run(messages, tmp_path, monkeypatch):
    result = run(load(messages), VOTE)
    exec(script(result), names := {})
    assert names["kept"].tolist() == result.kept().tolist()
    save_workspace(Workspace(result.sources, result), tmp_path / "w")
    monkeypatch.setattr(ngrams.NGrams, "learn", None)
    opened = open_workspace(tmp_path / "w").run
    assert np.array_equal(opened.X, result.X) and opened.kept().tolist() == result.kept().tolist()


def test_kept_texts_leave_whole_and_as_text(tmp_path):
    frame = help_desk()
    frame["message"] = '=HYPERLINK("x") <b>' + frame.message + "\n" + "more, " * 1000
    result = run(data := load(frame), Settings(stop=0.2))
    assert "only the first 5,000 letters of 240 texts count" in " ".join(data.notes)
    for name in ("kept.csv", "kept.xlsx"):
        write_kept(result, tmp_path / name)
        assert load(tmp_path / name).table.column(0) == frame.message[result.kept()].tolist()
    assert pd.read_csv(tmp_path / "kept.csv").message.str.startswith("'=").all()


def test_too_many_texts_are_refused(messages, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXTS", 100)
    with pytest.raises(InputError, match="240 texts; the limit is 100"):
        run(load(messages))


@pytest.mark.parametrize("order", ["shuffled", "file", "drift"])
def test_the_stream_command_keeps_what_a_replay_keeps(cli, messages, order):
    status, out, _ = cli("stream", messages, "--capacity", 16, "--order", order, "--json")
    kept = replay(load(messages), StreamSettings(capacity=16, order=order, held_out=0)).kept
    assert status == 0 and json.loads(out)["kept_rows"] == sorted((kept + 1).tolist())


def test_banking77_keeps_85_percent_with_a_twentieth(shared):
    data = load(shared / "texts" / "banking77_train.csv")
    test = data.read_like(shared / "texts" / "banking77_test.csv")
    result = run(data, Settings(predictor="vote", similarity="discriminant", stop=0.05), test=test)
    assert len(result.kept()) == 500 and result.evaluation().after.mean() >= 0.85
