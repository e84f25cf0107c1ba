"""Packed tables, Parquet, and formats that are only named."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from casesculpt import InputError, load
from casesculpt.data.finding import read_chunks
from casesculpt.files import limits
from casesculpt.files.reading import sheet_names
from tests.core.data.samples import HEADERS, as_text, assert_same_meaning, read, sample_rows

ROWS = sample_rows()
CLEAN = as_text([HEADERS, *ROWS])


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda raw: zipped({"d/a.csv": raw, "README.txt": "Hi", "__MACOSX/._a.csv": "?"}),
    ],
)
def test_packed_tables(tmp_path, monkeypatch, pack):
    (tmp_path / "a").write_bytes(pack(CLEAN.encode("cp1252")))
    assert_same_meaning(load(tmp_path / "a"), read(CLEAN))
    assert next(read_chunks(io.BytesIO(pack(CLEAN.encode())))).rows() == ROWS
    (tmp_path / "a").write_bytes(pack(CLEAN.encode())[:-30])
    with pytest.raises(InputError, match="cut short"):
        load(tmp_path / "a")
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    (tmp_path / "a").write_bytes(pack(b"x,y\n" + (b"1" * 99 + b",a\n") * 60_000))
    with pytest.raises(InputError, match=r"unpacked.*limit"):
        load(tmp_path / "a")


def test_an_archive_of_several_tables_asks_which(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"test.csv": "x\n1\n", "train.csv": CLEAN}))
    with pytest.raises(InputError, match=r"test\.csv and train\.csv"):
        load(tmp_path / "a.zip")
    assert sheet_names(tmp_path / "a.zip") == ["test.csv", "train.csv"]
    assert len(load(tmp_path / "a.zip", sheet="train.csv")) == 40


def test_parquet_reads_like_csv(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADERS).astype(
        {"length": "float32", "weight": "Int64", "class": "category"}
    )
    frame.loc[3, "weight"] = pd.NA
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.set_axis(np.arange(40) ** 2).assign(when=pd.Timestamp("2020-01-02")).to_parquet(
        tmp_path / "a.parquet"
    )
    assert_same_meaning(load(tmp_path / "a.parquet"), load(tmp_path / "a.csv"))
    (tmp_path / "a.parquet").write_bytes((tmp_path / "a.parquet").read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        load(tmp_path / "a.parquet")


def test_formats_that_are_not_read_are_named(tmp_path):
    frame, path = pd.DataFrame({"x": [1.5, 2.5]}), tmp_path / "a"
    writers = [
        ("Stata.*export delimited", lambda: frame.to_stata(path, version=114)),
        ("Stata.*export delimited", lambda: frame.to_stata(path, version=118)),
        ("SPSS.*Export", lambda: path.write_bytes(b"$FL2@(#) SPSS DATA FILE" + bytes(99))),
        ("R data.*write.csv", lambda: path.write_bytes(gzip.compress(b"X\n\0\0\0\x03" + bytes(99)))),
        ("Feather", lambda: frame.to_feather(path)),
        ("pickle", lambda: frame.to_pickle(path)),
        (
            "holds no table",
            lambda: path.write_bytes(zipped({"word/document.xml": "", "[Content_Types].xml": ""})),
        ),
    ]
    for cause, write in writers:
        write()
        with pytest.raises(InputError, match=cause):
            load(path)
