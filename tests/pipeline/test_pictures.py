"""Folders of pictures."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import loadmat

from helpers import codes, full, knnlab, performed, quick, shared
from knnlab import KnnlabError
from knnlab.archive.write import write_archive
from knnlab.io.read import read_table
from knnlab.io.readers.request import Hints, Request

pytestmark = pytest.mark.usefixtures("blank_figures")


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)


def shapes(folder="shapes", count=12, stem=""):
    random = np.random.RandomState(0)
    for number in range(2 * count):
        pixels = random.randint(200, size=(6, 8)).astype(np.uint8)
        pixels[number % 2] += 40
        save(f"{folder}/{'ab'[number % 2]}/{stem}{number}.png", pixels)
    return folder


def pixels_of(folder, **keys):
    table = read_table(Request(Path(folder), hints=Hints(needs_labels=False), **keys))
    return np.array([column.content for column in table.columns[1:]]).T


def test_the_faces_as_files_give_the_results_of_the_matrix():
    faces = loadmat(shared("ORL.mat"))
    for number, (row, label) in enumerate(zip(faces["X"], faces["Y"].ravel(), strict=True)):
        save(f"faces/{label}/{number}.png", row.reshape(32, 32).T.astype(np.uint8))
    for litter in ("faces/.DS_Store", "faces/3/Thumbs.db", "faces/README", "faces/4/._1.png"):
        Path(litter).write_bytes(b"\0")
    study, matrix = (
        full({"data.path": "faces"}),
        quick({"data.path": shared("ORL.mat"), "model.scaling": "none"}),
    )
    pd.testing.assert_frame_equal(study.predictions.drop(columns="file"), matrix.predictions)
    assert (
        study.predictions.file
        == study.predictions.actual + "/" + (study.predictions.row - 1).astype(str) + ".png"
    ).all()
    assert "file_layout" not in codes(study)
    assert Path("results/faces/report.html").read_text().count('class="strip"') == 10


def test_every_way_of_saving_a_picture_gives_its_pixels():
    upright = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5
    for ending in ("png", "pgm", "bmp", "tif"):
        save(f"p/a/1.{ending}", upright)
    exif = Image.Exif()
    exif[0x0112] = 6
    save("p/a/2.png", np.rot90(upright), exif=exif)
    save("p/a/3.png", np.dstack([upright] * 3))
    save("p/a/4.png", np.dstack([0 * upright] * 3 + [255 - upright]))  # Black on nothing.
    save("p/a/5.png", Image.fromarray(upright).convert("P"))
    assert (pixels_of("p") == upright.ravel()).all()
    assert (pixels_of("p", colour=True) == np.repeat(upright.ravel(), 3)).all()
    save("p/a/6.png", upright.astype(np.uint16) * 257)
    assert (pixels_of("p") == 257.0 * upright.ravel()).all()
    save("white/a/1.png", np.dstack([0 * upright + 255] * 3 + [upright]))
    assert (pixels_of("white") == upright.ravel()).all()


def test_other_sizes_are_made_small_and_new_pictures_take_the_models():
    save(f"{shapes()}/a/large.jpg", np.full((300, 200, 3), 90, np.uint8))
    save("new/x.png", np.zeros((5, 5), np.uint8))
    study = full({"data.path": "shapes", "predict.path": "new"})
    assert "resized the images to 32 x 32" in study.summary["findings"][0]["message"]
    assert (
        len(quick({"data.path": "shapes", "data.image_size": "4x3"}).summary["data"]["features"])
        == 12
    )
    assert knnlab("predict", "results/shapes", "new").stdout.splitlines()[1].startswith("1,x.png,")


def test_any_change_to_a_picture_reruns_the_study():
    settings = {"data.path": shapes()}
    performed(settings)
    Path("shapes/.DS_Store").touch()
    assert not performed(settings)
    for change in (
        lambda: save("shapes/a/0.png", np.zeros((6, 8), np.uint8)),
        lambda: Path("shapes/a/2.png").rename("shapes/b/2.png"),
        Path("shapes/b/1.png").unlink,
    ):
        change()
        assert performed(settings)["ingest"] == 1


def test_faults_name_the_file_or_the_key():
    Path(shapes(), "a/0.png").write_bytes(Path("shapes/a/2.png").read_bytes()[:60])
    with pytest.raises(KnnlabError, match=r"a/0\.png: it is damaged"):
        quick({"data.path": "shapes"})
    Image.new("1", (9000, 9000)).save("shapes/a/0.png")
    with pytest.raises(KnnlabError, match=r"a/0\.png: it is over the limit"):
        quick({"data.path": "shapes"})
    shapes("all/train"), shapes("all/test")
    with pytest.raises(KnnlabError, match=r"data\.test_path to all/test"):
        quick({"data.path": "all", "data.test_path": "all/test"})
    with pytest.raises(KnnlabError, match="holds the working directory"):
        quick({"data.path": "."})


def test_a_stack_in_an_array_keeps_its_defaults_and_shows_its_mistakes():
    np.savez("t.npz", X=np.random.RandomState(0).rand(40, 5, 6), y=np.arange(40) % 2)
    assert full({"data.path": "t.npz"}).summary["selected"]["scaling"] == "zscore"
    assert 'class="strip"' in Path("results/t/report.html").read_text()


@pytest.mark.slow
def test_an_archive_holds_the_folder_or_nothing_of_any_row():
    random, labels = np.random.RandomState(0), np.arange(60) % 2
    noisy = labels ^ (np.arange(60) % 10 == 0)
    texts = [
        f"marker{label} markerx{label} w{random.randint(9)} n{i}" for i, label in enumerate(noisy)
    ]
    pd.DataFrame({"text": texts, "label": labels}).to_csv("text.csv", index=False)
    ids = [f"marker{i}" for i in range(60)]
    pd.DataFrame(
        {"id": ids, "x": 5 * noisy + random.rand(60), "y": random.rand(60), "label": labels}
    ).to_csv("ids.csv", index=False)
    Path(shapes(stem="marker"), "a/marker.dat").write_text("skipped")
    model = {"transform": "top_features", "dimensions": 2, "k": 3}
    performed(
        {
            "datasets": {"a": "shapes", "b": "text.csv", "c": "ids.csv"},
            "model": model,
            "report.figures": "svg",
        }
    )
    published = [
        file for file in Path("results/study").rglob("*.csv") if b"marker" in file.read_bytes()
    ]
    assert {"importance", "mistakes", "predictions", "suspects"} == {
        file.stem for file in published
    }
    bare, whole = (write_archive("study", with_data).path for with_data in (False, True))
    with zipfile.ZipFile(bare) as archive:
        assert not [n for n in archive.namelist() if b"marker" in archive.read(n) + n.encode()]
        assert not [
            n for n in archive.namelist() if Path(n).stem in ("scatter", "regions", "model")
        ]
        assert "data:image/png" in archive.read("published/datasets/a/report.html").decode()
        assert 'class="strip"' not in archive.read("published/datasets/a/report.html").decode()
    assert "data/shapes/a/marker0.png" in zipfile.ZipFile(whole).namelist()
    for arguments in ([whole], [bare, "--data", "."]):
        assert "the results are the same" in knnlab("verify", *arguments, "--rerun").stdout
