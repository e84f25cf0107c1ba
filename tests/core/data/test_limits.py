"""Past a limit the refusal names it, and comes before the work that the limit is there to spare."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from casesculpt import InputError, load, load_model, open_workspace
from casesculpt.data import media
from casesculpt.files import archive, limits
from casesculpt.files.text import LONGEST_LINE
from casesculpt.workspace import save_workspace

FIXTURES = Path(__file__).parents[2] / "fixtures"
SAVED = [
    (FIXTURES / "model-1/knn-gower.casemodel", "cases.jsonl", load_model),
    (FIXTURES / "format-4/flats.casesculpt", "main.jsonl", open_workspace),
]


def bare_header(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
    return stream.getvalue()


def copy_with(source, folder, members):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(folder / source.name, "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | members).items():
            new.writestr(name, content)
    return folder / source.name


def test_numpy_files_are_refused_by_their_headers(tmp_path):
    (tmp_path / "a.npy").write_bytes(bare_header((10**9, 1024)))
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as packed:
        packed.write(tmp_path / "a.npy", "a.npy")
    for name in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match="1,000,000,000 × 1,024 numbers; the limit"):
            load(tmp_path / name)


def test_lists_are_refused_by_their_first_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VECTOR_NUMBERS", 900_000)
    (tmp_path / "a.jsonl").write_text((json.dumps({"v": [0.5] * 100}) + "\n") * 10_000 + "unread")
    pd.DataFrame({"v": list(np.zeros((10_000, 100)))}).to_parquet(tmp_path / "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        with pytest.raises(InputError, match="10,000 × 100 numbers; the limit"):
            load(tmp_path / name)


@pytest.mark.parametrize("as_categories", [False, True])
def test_parquet_counts_a_repeated_text_each_time(tmp_path, monkeypatch, as_categories):
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    texts = pa.array(["word " * 100] * 5000).dictionary_encode()
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=as_categories)
    with pytest.raises(InputError, match="unpacked, is larger than the limit of 1 MB"):
        load(tmp_path / "a.parquet")


def test_a_huge_quoted_text_is_refused(tmp_path):
    essay = ("word " * 2000 + "\n") * (LONGEST_LINE // 9000)
    (tmp_path / "a.csv").write_text("x,text\n" + "1,a\n" * 200 + f'2,"{essay}"\n')
    with pytest.raises(InputError, match=r"line 202 .* longer than the limit of 16 MB"):
        load(tmp_path / "a.csv")


def test_too_many_pictures_are_not_looked_for_or_called_copies(tmp_path, monkeypatch):
    Image.new("RGB", (2, 2)).save(tmp_path / "0.png")
    (tmp_path / "a.csv").write_text("file,label\n" + "".join(f"{n}.png,{'ab'[n % 2]}\n" for n in range(30)))
    monkeypatch.setattr(limits, "MAX_PICTURES", 20)
    monkeypatch.setattr(media, "located", lambda *_: pytest.fail("A picture was looked for."))
    notes = " ".join(load(tmp_path / "a.csv").notes)
    assert "more pictures than the limit of 20" in notes and "copies" not in notes


@pytest.mark.parametrize(("source", "rows", "read"), SAVED)
def test_saved_files_are_measured_before_they_are_read(tmp_path, monkeypatch, source, rows, read):
    with pytest.raises(InputError, match="is damaged"):
        read(copy_with(source, tmp_path, {"vast.npy": bare_header((10**15,))}))
    with pytest.raises(InputError, match="limit of 5,000,000"):
        read(copy_with(source, tmp_path, {rows: b"?\n" * 5_000_001}))
    monkeypatch.setattr(archive, "MAX_ROW_BYTES", 1_000_000)
    with pytest.raises(InputError, match="a row larger than the limit of 1 MB"):
        read(copy_with(source, tmp_path, {rows: b"?" * 2_000_000}))
    for limit, message in (("MAX_INDEX_BYTES", "json is larger"), ("MAX_SAVED_BYTES", "it is larger")):
        monkeypatch.setattr(archive, limit, 100)
        with pytest.raises(InputError, match=message):
            read(source)


def test_a_workspace_that_could_not_be_opened_is_not_saved(tmp_path, monkeypatch):
    workspace, path = open_workspace(SAVED[1][0]), tmp_path / "a.casesculpt"
    path.write_bytes(before := SAVED[1][0].read_bytes())
    monkeypatch.setattr(archive, "MAX_SAVED_BYTES", 100)
    with pytest.raises(InputError, match=r"cannot be saved.*limit"):
        save_workspace(workspace, path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_a_huge_name_is_cut_short_in_sentences_only():
    data = load(pd.DataFrame({"name": ["x" * 10_000, "y"], "size": [1.5, 2.5]}), roles={"name": "name"})
    assert (len(data.call(0)), len(data.label(0))) == (200, 10_000)
