"""Text in other encodings than UTF-8."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casesculpt import InputError, load
from casesculpt.files import reading as loading
from casesculpt.files.text import Text
from tests.core.data.samples import read

WORDS = {
    "cp1252": [
        "été hiver espèce", "Größe süß grün", "année pêche mûre", "año niño limón", "maçã não três",
        "città però più", "æble rød blå", "µg °C €", "naïve café Zoë", "hæð þorskur ýsa",
    ],
    "cp1250": ["délka třešeň švestka", "tömeg szőlő körte"], "cp1251": ["длина яблоко груша"],
    "cp1253": ["μήκος μήλο αχλάδι"], "cp1254": ["ağırlık kayısı şeftali"], "big5": ["長度 蘋果 類別"],
    "cp932": ["種類 りんご データ"], "cp949": ["길이 사과 종류"],
}  # fmt: skip


def worded(words):
    name, *labels = words.split()
    return f"{name};x;class\n" + "".join(f"{row * 7 % 11};{row % 5};{labels[row % 2]}\n" for row in range(30))


@pytest.mark.parametrize(("encoding", "words"), [(name, each) for name in WORDS for each in WORDS[name]])
def test_code_pages_are_read_and_named(tmp_path, encoding, words):
    for written in (encoding, "utf-8", "utf-16"):
        (tmp_path / "a.csv").write_bytes(worded(words).encode(written))
        data = load(tmp_path / "a.csv")
        assert (
            data.table.rows() == read(worded(words)).table.rows()
            and data.table.headers[0] == words.split()[0]
        )
        told = [note for note in data.notes if "is read as" in note]
        assert [any(f"“{word}”" in note for word in words.split()) for note in told] == [True] * (
            written == encoding
        )


@settings(max_examples=300)
@given(
    st.text(st.characters(min_codepoint=64, codec="utf-8", exclude_characters="\ufeff"), max_size=5),
    st.booleans(),
)
def test_utf_8_is_never_taken_for_anything_else(word, marked):
    text, content = Text("a", None), f"x,class\n1,{word}\n"
    assert (
        b"".join(text.blocks(iter([content.encode("utf-8-sig" if marked else "utf-8")]))).decode() == content
    )
    assert not text.notes


def test_the_encoding_can_be_chosen_and_holds_for_a_second_file(cli, tmp_path):
    (tmp_path / "a.csv").write_bytes(worded("ilgis kriaušė ąžuolas").encode("cp1257"))
    data = load(tmp_path / "a.csv", encoding="windows-1257")
    assert data.classes.tolist() == ["kriaušė", "ąžuolas"]
    assert data.read_like(tmp_path / "a.csv").y.tolist() == data.y.tolist()
    assert "ąžuolas" in cli("describe", tmp_path / "a.csv", "--encoding", "cp1257")[1]
    for encoding, cause in (
        ("utf-8", "not valid UTF-8"),
        ("klingon", "Unknown encoding"),
        ("zlib", "Unknown"),
    ):
        with pytest.raises(InputError, match=cause):
            load(tmp_path / "a.csv", encoding=encoding)


def test_a_code_page_that_shows_late_is_noted(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "BLOCK", 256)
    (tmp_path / "a.csv").write_bytes((worded("n p q") * 4 + "1;2;pêche\n").encode("cp1252"))
    assert any("“pêche”" in note for note in load(tmp_path / "a.csv").notes)


def test_files_of_two_encodings_joined_are_refused(tmp_path):
    text = worded("espèce pêche mûre")
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252") + "1;2;pâté\n".encode())
    with pytest.raises(InputError, match="not valid"):
        load(tmp_path / "a.csv")


def test_utf_16_without_its_mark_can_be_chosen(tmp_path):
    (tmp_path / "a.csv").write_bytes(worded("espèce pêche mûre").encode("utf-16-le"))
    assert load(tmp_path / "a.csv", encoding="utf-16").classes.tolist() == ["mûre", "pêche"]
