import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from casesculpt import InputError, Settings, load, load_model, open_workspace, run
from casesculpt.compress.exports import write_kept_pictures
from casesculpt.data.sources import Sources
from casesculpt.files import limits, pictures
from casesculpt.scenes.exhibits import Exhibits
from casesculpt.workspace import Workspace, save_workspace
from tests.media import digits_folder, drawn, shapes_folder

VOTE = Settings(predictor="vote", stop=4)


def pixels(path):
    return np.frombuffer(pictures.glance_at(str(path)).pixels, np.uint8).astype(int)


def test_a_folder_of_classes_compresses_and_its_model_takes_a_file(shapes, tmp_path):
    result = run(data := load(shapes), VOTE)
    assert data.class_counts == {"box": 14, "disc": 14} and data.label(0) == "box/00.JPG"
    result.save_model(tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert model.predict(shapes).tolist() == data.y.tolist()
    assert model.predict(shapes / "disc").tolist() == ["disc"] * 14
    drawn("disc", np.random.default_rng(9), (900, 500)).save(new := tmp_path / "new.webp")
    assert model.predict(new).tolist() == model.predict([str(new)]).tolist() == ["disc"]


def test_rotation_transparency_and_depth_are_heeded(tmp_path):
    plain = Image.new("L", (32, 16), 255)
    plain.paste(60, (0, 0, 12, 8))
    plain.save(tmp_path / "plain.png")
    (exif := Image.Exif())[0x0112] = 6
    plain.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    plain.rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif, quality=100)
    Image.fromarray(np.asarray(plain).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    hidden = Image.merge("LA", [Image.new("L", plain.size, 60), plain.point(lambda v: 255 * (v < 255))])
    hidden.save(tmp_path / "clear.png")
    plain.convert("CMYK").save(tmp_path / "print.tif")
    for path in tmp_path.glob("*.*"):
        assert abs(pixels(path) - pixels(tmp_path / "plain.png")).max() <= 2, path.name

    Image.merge("LA", [Image.new("L", plain.size, 255), hidden.getchannel("A")]).save(tmp_path / "white.png")
    assert np.ptp(pixels(tmp_path / "white.png")) == 255


def test_bad_pictures_are_named_and_clutter_is_not(shapes, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 100_000)
    Image.new("1", (400, 400)).save(shapes / "box" / "huge.png")
    (shapes / "box" / "cut.jpg").write_bytes((shapes / "box" / "00.JPG").read_bytes()[:700])
    (shapes / "disc" / "empty.png").touch()
    for clutter in ("disc/._01.png", "disc/Thumbs.db", "notes.txt", ".git/a.png", "__MACOSX/disc/01.png"):
        (shapes / clutter).parent.mkdir(exist_ok=True, parents=True)
        (shapes / clutter).write_bytes(b"x")
    data = load(shapes)
    assert len(data) == 28 and len(data.notes) == 1
    for named in ("3 pictures", "box/huge.png (over", "box/cut.jpg (damaged", "disc/empty.png (damaged"):
        assert named in data.notes[0]


def test_wrapping_and_split_folders_are_not_classes(tmp_path):
    for part in ("train", "Test"):
        shapes_folder(tmp_path / "set" / "unzipped" / part, 3)
    (tmp_path / "set/unzipped/train/box/older").mkdir()
    (tmp_path / "set/unzipped/train/box/01.png").rename(tmp_path / "set/unzipped/train/box/older/01.png")
    data = load(tmp_path / "set")
    assert data.class_counts == {"box": 6, "disc": 6} and "Test and train are read as one" in " ".join(
        data.notes
    )


def test_a_table_of_paths_equals_the_folder(shapes, tmp_path):
    folder = load(shapes)
    paths = [f"shapes/{path}".replace("/", "\\") for path in folder.table.column(0)]
    frame = pd.DataFrame({"file": [*paths, "shapes/gone.png"], "kind": [*folder.y, "box"]})
    frame.to_csv(tmp_path / "list.csv", index=False)
    data = load(tmp_path / "list.csv")
    assert run(data, VOTE).kept().tolist() == run(folder, VOTE).kept().tolist()
    assert "shapes/gone.png (not found)" in " ".join(data.notes)
    assert len(run(data, VOTE, test=data.read_like(shapes)).test) == 28
    frame[["file"]].to_csv(tmp_path / "bare.csv", index=False)
    assert len(load(tmp_path / "bare.csv").X) == 28

    shutil.rmtree(shapes)
    with pytest.raises(InputError, match=r"names pictures.*not there"):
        run(load(tmp_path / "list.csv"))


def test_a_workspace_opens_without_the_folder(shapes, tmp_path):
    result = run(load(shapes), VOTE)
    for anonymous in (False, True):
        save_workspace(Workspace(result.sources, result), tmp_path / f"{anonymous}", anonymous)
    shutil.rmtree(shapes)
    for anonymous in (False, True):
        opened = open_workspace(tmp_path / f"{anonymous}")
        assert np.array_equal(opened.run.X, result.X)
        assert np.array_equal(Exhibits(opened.sources).picture(3), Exhibits(result.sources).picture(3))
        assert len(run(opened.sources, Settings(seed=5)).kept())
        with zipfile.ZipFile(tmp_path / f"{anonymous}") as archive:
            assert (b"00.JPG" in archive.read("main.jsonl")) != anonymous
            assert tmp_path.name.encode() not in archive.read("workspace.json")
    with pytest.raises(InputError, match="only thumbnails"):
        write_kept_pictures(opened.sources.main, [0], tmp_path / "kept")


def test_kept_pictures_are_copied_by_class_and_never_over_anything(cli, shapes, tmp_path):
    status, out, _ = cli("compress", shapes, "--stop", 10, "--out-pictures", tmp_path / "kept", "--json")
    names = [load(shapes).label(row - 1) for row in json.loads(out)["kept_rows"]]
    assert status == 0 and load(tmp_path / "kept").table.column(0) == names
    assert all((tmp_path / "kept" / name).read_bytes() == (shapes / name).read_bytes() for name in names)
    assert "there already" in cli("compress", shapes, "--out-pictures", tmp_path / "kept")[2]

    frame = pd.DataFrame(
        {"path": [str(shapes / kind / "01.png") for kind in ("box", "disc")], "label": "../up"}
    )
    write_kept_pictures(load(frame), [0, 1], tmp_path / "odd")
    assert sorted(path.name for path in (tmp_path / "odd").glob("*/*")) == ["01 (2).png", "01.png"]


def test_folders_that_cannot_be_used_say_why(shapes, tmp_path, monkeypatch):
    (tmp_path / "none").mkdir()
    with pytest.raises(InputError, match="holds no picture"):
        load(tmp_path / "none")
    monkeypatch.setattr(limits, "MAX_PICTURES", 20)
    with pytest.raises(InputError, match="more pictures than the limit of 20"):
        load(shapes)


def test_compare_takes_a_folder_as_one_set(cli, shapes):
    status, out, _ = cli("compare", shapes, "--predictor", "knn", "--splits", 1, "--jobs", 1, "--json")
    assert status == 0 and "shapes" in out


def test_digits_show_as_pictures_and_a_tenth_of_them_reach_94_percent(tmp_path):
    from sklearn.datasets import load_digits

    shown = Exhibits(Sources(load("digits"))).picture(7)
    assert abs(shown[..., 0] - (255 - load_digits().images[7] * 255 / 16)).max() <= 1
    result = run(load(digits_folder(tmp_path / "digits")), Settings(predictor="vote", stop=0.1))
    assert result.evaluation().after.mean() >= 0.94
