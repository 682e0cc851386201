"""Images in the layouts, archives and files in which people keep them."""

import gzip
import io
import shutil
import struct
import tarfile
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from helpers import config_of, full, knnlab, quick, snakemake, summary, write_config
from knnlab import KnnlabError
from knnlab.io import file_tree
from tables import join_findings, list_identifiers, list_labels, read, read_later, save_file

CLASSES = ("cat", "dog")


def write_images(folder, template, n=12, file_format="PNG"):
    """Write dark cats and light dogs, and return each file's class by its path in the folder."""
    class_of = {}
    for i in range(n):
        label = CLASSES[i % 2]
        name = template.format(label=label, i=i, case=i // 6 * 2 + i % 2, half=i // 2 % 2)
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.RandomState(i).randint(0, 60, (4, 6)) + 150 * (i % 2)
        Image.fromarray(pixels.astype(np.uint8)).save(path, file_format)
        class_of[name] = label
    return class_of


def are_labels_true(data):
    is_light = data.features.values.mean(axis=1) > 100
    return list_labels(data) == [CLASSES[int(light)] for light in is_light]


@pytest.mark.parametrize(
    "template",
    [
        "{label}.{i}.png",
        "{label}_{i}.png",
        "{label}{i}.png",
        "{label} ({i}).png",
        "all/{label}-{i}.png",
        "{label}.pose{i}x",
        "archive/data/{label}/{i}.png",
        "{label}/images/{i}.png",
        "{label}/{i}.happy",
        "{label}/{i}.jfif",
    ],
)
def test_the_class_is_in_the_path(template):
    class_of = write_images("images", template)
    assert list_identifiers(read(Path("images"))) == class_of


def test_a_class_of_several_words_or_a_number_starts_a_name():
    write_images("pets", "big_{label}_{i}.png")
    assert read(Path("pets")).schema.classes == ["big_cat", "big_dog"]
    write_images("digits", "{half}_{i}.png")
    assert read(Path("digits")).schema.classes == ["0", "1"]


@pytest.mark.parametrize("template", ["IMG_{i}.png", "{i}.png", "{half}_0{label}_{i}.png"])
def test_names_without_one_sensible_class_stop_the_run(template):
    write_images("images", template, n=24)
    with pytest.raises(KnnlabError, match=r"no subfolders.*labels_file"):
        read(Path("images"))


def test_a_test_folder_may_have_one_class():
    write_images("train", "{label}/{i}.png")
    write_images("test", "wrapper/cat/photo_{half}_{i}.png", n=4)
    assert list_labels(read(Path("train"), test=Path("test")))[12:] == ["cat"] * 4


def test_two_levels_that_could_each_be_the_class():
    write_images("images", "{half}x/{label}/{i}.png")
    with pytest.raises(KnnlabError, match=r"0x, 1x, or the folders cat, dog.*data.class_level"):
        read(Path("images"))
    assert read(Path("images"), class_level=1).schema.classes == ["0x", "1x"]
    assert are_labels_true(read(Path("images"), class_level=2))


@pytest.mark.parametrize("template", ["{label}/case{case}/{i}.png", "{label}/p{case}/x/{i}.png"])
def test_folders_below_the_class_group_their_images(template):
    write_images("images", template, n=48)
    data = read(Path("images"))
    assert data.groups.grouping.column == "folder"
    assert np.bincount(data.rows.groups).tolist() == [3] * 16
    old = replace(data.resolved.schema, identifiers=["file"], uses_old_rules=True)
    replayed = read(Path("images"), resolved=replace(data.resolved, schema=old, grouping=None))
    assert "folder" not in replayed.schema.columns


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("filename,label\n", "{stem}.png,{label}"),
        ("breed;id\n", "{label};{stem}"),
        ("", "{stem}.png\t{label}"),
        ("", "images/{stem}.png {label}"),
        (",photo,kind\n", "{row},C:\\data\\images\\{stem}.png,{label}"),
    ],
)
@pytest.mark.parametrize("name", ["p{i}.png", "{i:03}.png"])
def test_a_labels_file_is_joined_on_the_names(header, template, name):
    class_of = write_images("images", name)
    order = np.random.RandomState(0).permutation(list(class_of)).tolist()
    rows = [
        template.format(stem=file.removesuffix(".png"), label=class_of[file], row=row)
        for row, file in enumerate(order)
    ]
    data = read(Path("images"), labels_file=save_file(header + "\n".join(rows), "y.csv"))
    assert list_identifiers(data) == class_of
    assert data.identifiers["file"] == order
    assert are_labels_true(data)


def test_names_left_over_on_either_side_are_reported():
    class_of = write_images("images", "p{i}.png")
    rows = [f"{name},{label},{i // 2}" for i, (name, label) in enumerate(class_of.items())][2:]
    labels = save_file("\n".join(["file,label,owner_id", *rows, "gone.png,cat,9"]), "y.csv")
    data = read(Path("images"), labels_file=labels)
    assert "no label for 2 files («p0.png», «p1.png»)" in join_findings(data, "file_layout")
    assert "no file for 1 name listed («gone.png»)" in join_findings(data, "file_layout")
    assert data.identifiers["owner_id"][:4] == ["1", "1", "2", "2"]


def test_labels_that_cannot_be_joined_stop_the_run():
    class_of = write_images("images", "p{i}.png")
    rows = "".join(f"{name},{label}\n" for name, label in class_of.items())
    with pytest.raises(KnnlabError, match=r"row 13.*'p0.png' has another label in row 1"):
        read(Path("images"), labels_file=save_file(rows + "p0.png,dog\n", "y.csv"))
    with pytest.raises(KnnlabError, match=r"such as q11.png, are not in the folder"):
        read(Path("images"), labels_file=save_file(rows.replace("p", "q").replace(".qng", ".png")))
    write_images("images/more", "p{i}.png")
    with pytest.raises(KnnlabError, match="could be any of several files"):
        read(Path("images"), labels_file=save_file(rows.replace(".png", ""), "y.csv"))


def test_labels_without_names_go_by_position():
    write_images("images", "{i}.png")
    data = read(Path("images"), labels_file=save_file("cat\ndog\n" * 6, "y.txt"))
    assert are_labels_true(data)


@pytest.mark.parametrize(
    ("folder", "prefix", "path"),
    [
        ("set", "", "set/list.csv"),
        ("set/images", "", "set/list.csv"),
        ("set/images", "images/", "set/list.csv"),
        ("set", "", "set"),
        ("set/images", "", "set"),
    ],
)
def test_a_table_that_lists_images_gives_them_its_labels(folder, prefix, path):
    class_of = write_images(folder, "x{half}_{i}.png", n=24)
    rows = "".join(f"{prefix}{name},{label}\n" for name, label in class_of.items())
    Path("set/list.csv").write_text("filename,label\n" + rows)
    result = quick({"data.path": path, "model.k": 1}).summary
    assert (result["data"]["kind"], result["data"]["classes"]) == ("pictures", list(CLASSES))
    assert result["test"]["accuracy"] == 1


def test_names_of_images_are_never_classified_as_text():
    rows = "".join(f"{CLASSES[i % 2]}-{i}-a.png,{CLASSES[i % 2]}\n" for i in range(20))
    with pytest.raises(KnnlabError, match=r"holds the names of images.*labels_file"):
        read("filename,label\n" + rows)
    class_of = write_images("set", "{i}.png")
    rows = "".join(f"{name},{i}.5,{label}\n" for i, (name, label) in enumerate(class_of.items()))
    Path("set/list.csv").write_text("filename,area,label\n" + rows)
    assert config_of({"data.path": "set/list.csv"}).data.path.labels_file is None


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
@pytest.mark.parametrize(
    ("others", "test", "new"),
    [
        ({"eval": "{label}/{i}.png"}, "eval", None),
        ({"test1": "{i}.png"}, None, "test1"),
        ({"val": "{label}/{i}.png", "test": "unknown/{i}.png"}, "val", "test"),
        ({"val": "{label}/{i}.png", "test": "{label}/{i}.png"}, "test", None),
    ],
)
def test_folders_whose_names_say_so_are_training_test_and_new_rows(packing, others, test, new):
    for folder, template in {"train": "{label}/{i}.png", **others}.items():
        write_images(f"set/all/{folder}", template, n=4)
    path = shutil.make_archive("packed", packing, "set") if packing else "set"
    config = config_of({"data.path": path})
    sources = (config.data.path, config.data.test_path, config.predict.path)
    expected = [name and f"all/{name}" for name in ("train", test, new)]
    assert [source and source.member for source in sources] == expected
    assert not config.is_named
    assert are_labels_true(read(Path(path), member="all/train"))


def test_snakemake_runs_a_zip_of_a_split_and_its_archive_is_repeated():
    write_images("set/train", "{label}.{i}.png", n=24)
    write_images("set/val", "{label}.{i}.png", n=6)
    write_images("set/test1", "{i}.png", n=4)
    shutil.make_archive("pets", "zip", "set")
    write_config({"data.path": "pets.zip", "model.k": 3})
    assert "The test rows are in pets.zip/val." in snakemake().output
    assert summary("pets")["test"]["rows"] == 6
    assert "3.png,dog" in Path("results/pets/new_predictions.csv").read_text()
    knnlab("archive", "pets")
    knnlab("verify", *map(str, Path("results/archive").iterdir()), "--rerun")


def test_new_images_may_be_listed_or_packed(blank_figures):
    write_images("train", "{label}/{i}.png", n=24)
    write_images("new/photos", "{i}.png", n=4)
    Path("new/list.csv").write_text("photo\n3.png\n0.png\n")
    study = full({"data.path": "train", "predict.path": "new/list.csv", "model.k": 3})
    assert study.new_predictions["predicted"].tolist() == ["dog", "cat"]
    assert "1,3.png,dog" in knnlab("predict", "results/train", "new/list.csv").stdout
    packed = Path(shutil.make_archive("new", "xztar", "new/photos"))
    assert len(read_later(read(Path("train")), packed)) == 4


@pytest.mark.parametrize("packing", ["zip", "tar", "gztar", "bztar"])
def test_an_archive_gives_what_its_folder_does_and_unpacks_nothing(packing):
    write_images("images", "wrapper/{label}/é{i}.png", n=24)
    Path("images/__MACOSX").mkdir()
    Path("images/__MACOSX/._0.png").write_text("x")
    expected = read(Path("images"))
    path = Path(shutil.make_archive("packed", packing, "images"))
    shutil.rmtree("images")
    data = read(path)
    assert data.identifiers == expected.identifiers
    assert np.array_equal(data.features.values, expected.features.values)
    assert [file.name for file in Path().iterdir()] == [path.name]


@pytest.mark.parametrize("name", ["../a/1.txt", "/a/1.txt", "C:\\a\\1.txt", "a/../../1.txt"])
def test_a_path_outside_an_archive_is_refused(name):
    with zipfile.ZipFile("bad.zip", "w") as archive:
        archive.writestr("b/2.txt", "x")
        archive.writestr(name, "x")
    with pytest.raises(KnnlabError, match="lies outside it"):
        read(Path("bad.zip"))


def test_links_damage_and_sizes_past_the_limit_are_refused(monkeypatch):
    with tarfile.open("link.tar", "w") as archive:
        link = tarfile.TarInfo("a/1.txt")
        link.type, link.linkname = tarfile.SYMTYPE, "../2.txt"
        archive.addfile(link)
    with pytest.raises(KnnlabError, match="is a link"):
        read(Path("link.tar"))
    huge = tarfile.TarInfo("a/1.txt")
    huge.size = 5 * 10**9
    with pytest.raises(KnnlabError, match="over the limit of 1,000,000 files or 4 GB"):
        read(gzip.compress(huge.tobuf()), "huge.tar.gz")
    with pytest.raises(KnnlabError, match="it is damaged"):
        read(b"PK\x03\x04 and no more", "cut.zip")
    write_images("images", "{label}/{i}.png")
    monkeypatch.setattr(file_tree, "MOST_PACKED_FILES", 11)
    with pytest.raises(KnnlabError, match="over the limit of 11 files"):
        read(Path(shutil.make_archive("many", "zip", "images")))


@pytest.mark.parametrize("file_format", ["TIFF", "PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_image_is_turned_upright(file_format, orientation):
    write_images("images", "{label}/{i}.png")
    data = read(Path("images"))
    upright = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10
    stored = {
        2: upright[:, ::-1],
        3: upright[::-1, ::-1],
        4: upright[::-1],
        5: upright.T,
        6: np.rot90(upright),
        7: upright[::-1, ::-1].T,
        8: np.rot90(upright, -1),
    }[orientation]
    exif = Image.Exif()
    exif[274] = orientation
    Path("new").mkdir()
    Image.fromarray(stored).save("new/1.img", file_format, exif=exif, lossless=True)
    assert read_later(data, Path("new")).tolist() == [upright.ravel().tolist()]


def test_a_mistyped_exif_tag_does_no_harm():
    # The tag 282 is a resolution, and holds text here.
    entries = struct.pack("<HHIHH", 274, 3, 1, 6, 0) + struct.pack("<HHI4s", 282, 2, 3, b"ab")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    write_images("images", "{label}/{i}.png")
    Image.new("L", (4, 6)).save("images/cat/turned.jpg", exif=exif)
    data = read(Path("images"))
    assert (data.schema.picture.width, data.schema.picture.height) == (6, 4)


def test_floats_are_never_compared_with_whole_numbers():
    for i in range(4):
        Path(f"floats/{i % 2}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((4, 6), i / 4, np.float32)).save(f"floats/{i % 2}/{i}.tif")
    write_images("bytes", "{label}/{i}.png")
    for training, later in (("floats", "bytes"), ("bytes", "floats")):
        with pytest.raises(KnnlabError, match="values for white may differ"):
            read_later(read(Path(training)), Path(later))
    assert read_later(read(Path("floats")), Path("floats")).max() == 0.75


def test_files_that_are_read_only_in_part_are_named():
    write_images("images", "{label}/{i}.png")
    page = Image.new("L", (6, 4))
    page.save("images/cat/stack.tif", save_all=True, append_images=[page])
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 6, 4, 16, 2, 0, 0, 0),
        b"IDAT": zlib.compress(bytes(4 * 37)),
        b"IEND": b"",
    }
    content = io.BytesIO()
    for kind, body in chunks.items():
        content.write(struct.pack(">I", len(body)) + kind + body)
        content.write(struct.pack(">I", zlib.crc32(kind + body)))
    Path("images/dog/deep.png").write_bytes(b"\x89PNG\r\n\x1a\n" + content.getvalue())
    finding = join_findings(read(Path("images")), "file_layout")
    assert "16 bits of 1 colour image («dog/deep.png»)" in finding
    assert "first page or frame of 1 file («cat/stack.tif»)" in finding


def test_all_damaged_images_are_named_at_once_and_no_class_vanishes():
    write_images("images", "{label}/{i}.png")
    for name in ("cat/0.png", "dog/3.png"):
        Path("images", name).write_bytes(Path("images", name).read_bytes()[:50])
    with pytest.raises(KnnlabError, match=r"2 of its images cannot be read: cat/0.png, dog/3.png"):
        read(Path("images"))
    Path("images/owl").mkdir()
    Path("images/owl/1.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(KnnlabError, match=r"1 image \(owl/1.heic\). Convert"):
        read(Path("images"))


def write_idx(name, array, type_code=8):
    head = struct.pack(f">HBB{array.ndim}I", 0, type_code, array.ndim, *array.shape)
    content = head + array.tobytes()
    return save_file(gzip.compress(content) if name.endswith(".gz") else content, name)


@pytest.mark.parametrize("name", ["mnist/{}-{}-idx{}-ubyte.gz", "mnist/{}-{}.idx{}-ubyte"])
def test_idx_images_take_the_labels_beside_them(name):
    Path("mnist").mkdir()
    labels = np.arange(24, dtype=np.uint8) % 2
    images = np.random.RandomState(0).randint(0, 50, (24, 4, 6)) + 150 * labels[:, None, None]
    for part, n in (("train", 24), ("t10k", 6)):
        write_idx(name.format(part, "images", 3), images[:n].astype(np.uint8))
        write_idx(name.format(part, "labels", 1), labels[:n])
    alone = quick({"data.path": name.format("train", "images", 3), "model.k": 1}).summary
    both = quick({"data.path": "mnist", "model.k": 1}).summary
    assert (alone["data"]["rows"], alone["test"]["accuracy"]) == (24, 1)
    assert (both["test"]["rows"], both["test"]["accuracy"]) == (6, 1)


def test_idx_of_other_types_and_of_the_wrong_length():
    values = np.arange(12).reshape(4, 3) * 1000.5
    labels = save_file("a\nb\na\nb\n", "y.txt")
    path = write_idx("x.idx", values.astype(">f4"), 0x0D)
    assert np.array_equal(read(path, labels_file=labels).features.values, values)
    with pytest.raises(KnnlabError, match="labels_file"):
        read(path)
    for content in (path.read_bytes()[:-4], path.read_bytes() + bytes(4)):
        with pytest.raises(KnnlabError, match="it is damaged"):
            read(content, "x.idx", labels_file=labels)


def list_images(path, class_of, header="id,label\n"):
    rows = [f"{Path(name).stem},{label}\n" for name, label in reversed(class_of.items())]
    return save_file(header + "".join(rows), path)


def test_each_folder_of_a_split_takes_its_own_table_and_never_a_submission():
    class_of = write_images("set/train", "{i}.png")
    write_images("set/test", "{i}.png")
    list_images("set/trainLabels.csv", class_of)
    list_images("set/sampleSubmission.csv", dict.fromkeys(class_of, "cat"))
    assert are_labels_true(read(Path("set"), member="train"))
    assert config_of({"data.path": "set"}).predict.path.member == "test"
    list_images("set/test.csv", class_of)
    assert config_of({"data.path": "set"}).data.test_path.member == "test"
    assert "test.csv" in join_findings(read(Path("set"), member="test"), "file_layout")


def test_identifiers_that_name_no_file_are_not_passed_over():
    write_images("images", "img_{i}.png")
    class_of = {f"{i}": CLASSES[i % 2] for i in range(12)}
    labels = list_images("y.csv", class_of)
    with pytest.raises(KnnlabError, match="are not in the folder"):
        read(Path("images"), labels_file=labels)
    with pytest.raises(KnnlabError, match=r"its only feature, id, is an identifier.*labels_file"):
        read(labels)
    data = read(Path("images"), labels_file=list_images("y.csv", dict(reversed(class_of.items()))))
    assert are_labels_true(data)
    assert "by their order" in join_findings(data, "file_layout")


def test_a_copy_of_the_data_inside_it_is_no_class():
    write_images("set", "{label}/{i}.png")
    write_images("set", "again/{label}/{i}.png")
    with pytest.raises(KnnlabError, match=r"its folder again .* second copy"):
        read(Path("set"))


def test_folders_beside_idx_files_are_passed_over():
    for name in ("train-images", "t10k-images"):
        Path(f"set/{name}-idx3-ubyte").mkdir(parents=True)
        Path(f"set/{name}.idx3-ubyte").touch()
    assert config_of({"data.path": "set"}).data.test_path.file == "set/t10k-images.idx3-ubyte"
