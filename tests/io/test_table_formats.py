"""Tables in the formats of other programs, in several files, and with their labels elsewhere."""

import gzip
import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from scipy import sparse

from helpers import config_of, knnlab, quick, summary
from knnlab import KnnlabError
from knnlab.cli.run import _build_config
from tables import join_findings, list_identifiers, list_labels, read, read_later, save_file

RANDOM = np.random.RandomState(0)
FRAME = pd.DataFrame(
    {
        "width": RANDOM.rand(40).round(2),
        "height": np.where(np.arange(40) == 3, np.nan, RANDOM.rand(40).round(2)),
        "colour": RANDOM.choice(["red", "blue", "grün"], 40),
        "kind": ["flat", "tall"] * 20,
    }
)
CODED = FRAME.assign(
    colour=FRAME["colour"].map({"red": 1, "blue": 2, "grün": 3}),
    kind=FRAME["kind"].map({"flat": 7, "tall": 5}),
)
VALUE_LABELS = {"colour": {1: "red", 2: "blue", 3: "grün"}, "kind": {7: "flat", 5: "tall"}}
FACTORS = FRAME.astype({"colour": "category", "kind": "category"})
JSON_LINES = FRAME.to_json(orient="records", lines=True)


def write_parts(path):
    Path(path).mkdir()
    Path(path, "_SUCCESS").touch()
    Path(path, ".part-0.parquet.crc").write_bytes(b"\x01")
    for part in range(20):
        FRAME[2 * part : 2 * part + 2].to_parquet(f"{path}/part-{part}.snappy.parquet", index=False)


def write_zip(path):
    Path("inner").mkdir()
    Path("inner/README.md").write_text("About the table.")
    FRAME.to_stata("inner/table.dta", write_index=False, version=118)
    shutil.make_archive(path.removesuffix(".zip"), "zip", ".", "inner")


WRITERS = {
    "t.jsonl": lambda path: save_file(JSON_LINES, path),
    "lines.json": lambda path: save_file("\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"), path),
    "t.log": lambda path: save_file(JSON_LINES, path),
    "t.jsonl.gz": lambda path: save_file(gzip.compress(JSON_LINES.encode()), path),
    "t.json": lambda path: FRAME.to_json(path, orient="records", indent=1),
    "strings.json": lambda path: FRAME.astype(str).to_json(path, orient="records"),
    "t.dta": lambda path: CODED.to_stata(
        path, write_index=False, version=118, value_labels=VALUE_LABELS
    ),
    "t.sav": lambda path: pyreadstat.write_sav(
        CODED.fillna(-9), path, variable_value_labels=VALUE_LABELS, missing_ranges={"height": [-9]}
    ),
    "t.rds": lambda path: rdata.write_rds(path, FACTORS),
    "t.RData": lambda path: rdata.write_rda(path, {"shapes": FACTORS, "n": np.array([1.0])}),
    "t.parquet": write_parts,
    "t.zip": write_zip,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_what_csv_does(name):
    expected = read(FRAME.to_csv(index=False))
    WRITERS[name](name)
    data = read(Path(name))
    assert [(feature.name, feature.categories) for feature in data.schema.features] == [
        (feature.name, feature.categories) for feature in expected.schema.features
    ]
    assert list_labels(data) == list_labels(expected)
    np.testing.assert_array_equal(data.features.values, expected.features.values)
    np.testing.assert_array_equal(read_later(expected, Path(name)), expected.features.values)


@pytest.mark.parametrize("ending", ["dta", "sav", "rds", "rda", "h5ad", "idx", "jsonl"])
def test_a_damaged_file_is_named(ending):
    with pytest.raises(
        KnnlabError, match=rf"^a.{ending}: (it is damaged|line 1 is not valid JSON)"
    ):
        read("width,kind\n1,a\n" * 20, f"a.{ending}")


@pytest.mark.parametrize(("name", "library"), [("t.sav", "pyreadstat"), ("t.rds", "rdata")])
def test_a_missing_library_gets_its_install_command(name, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(KnnlabError, match=rf'{library}.*pip install "\.\[formats\]"'):
        read("x", name)


def test_a_label_for_one_code_among_measurements_gets_a_question():
    frame = CODED.assign(age=[99, *range(20, 59)])
    frame.to_stata("t.dta", write_index=False, value_labels={"age": {99: "refused"}})
    with pytest.raises(KnnlabError, match=r"'refused' is not a number.*data.missing"):
        read(Path("t.dta"), label="kind")
    data = read(Path("t.dta"), label="kind", missing=["refused"], drop=["colour"])
    np.testing.assert_array_equal(data.features.values[:2, 2], [np.nan, 20])


def test_r_files_with_row_names_several_frames_or_a_matrix():
    rdata.write_rds(
        "t.rds", FACTORS.set_axis(pd.Index([f"plant {i}" for i in range(40)], dtype=object))
    )
    assert list_identifiers(read(Path("t.rds")), "row_names")["plant 1"] == "tall"
    rdata.write_rda("two.rda", {"first": FACTORS[:10], "second": FACTORS})
    with pytest.raises(KnnlabError, match=r"first, second. Set data.sheet"):
        read(Path("two.rda"))
    assert len(read(Path("two.rda"), sheet="second").rows.labels) == 40
    matrix = RANDOM.rand(40, 3)
    rdata.write_rda("xy.rda", {"x": matrix, "y": pd.Categorical(FRAME["kind"])})
    data = read(Path("xy.rda"))
    assert np.array_equal(data.features.values, matrix)
    assert list_labels(data) == list(FRAME["kind"])


def test_json_records_may_nest_lack_keys_and_hold_vectors():
    records = [
        {"size": {"x": i / 2}, "v": [2 * i, i * i % 7], "label": i % 2}
        | ({"z": 1.5} if i % 3 else {})
        for i in range(12)
    ]
    data = read(json.dumps(records), "t.json")
    assert data.schema.names == ["size.x", "v_1", "v_2", "z"]
    np.testing.assert_array_equal(data.features.values[3], [1.5, 6, 2, np.nan])
    assert data.schema.classes == ["0", "1"]
    with pytest.raises(KnnlabError, match="line 41 is not valid JSON"):
        read(JSON_LINES + '{"width": }\n', "t.jsonl")
    with pytest.raises(KnnlabError, match="one mapping"):
        read(FRAME.to_json(), "t.json")


def test_a_json_mapping_is_still_a_config():
    for content in (JSON_LINES, FRAME.to_json(orient="records")):
        assert _build_config([str(save_file(content, "t.json"))], []).data.path.file == "t.json"
    for indent in (None, 0, 2):
        content = json.dumps(
            {"model": {"k": 3}, "name": "mine", "split": {"seed": 1}}, indent=indent
        )
        assert _build_config([str(save_file(content, "c.json"))], []).name == "mine"


def test_parquet_parts_in_folders_named_by_a_column():
    FRAME.assign(year=[2020, 2021, 2022, 2023] * 10).to_parquet(
        "parts", partition_cols=["year", "colour"], index=False
    )
    data = read(Path("parts"), label="kind", features=["width", "year", "colour"])
    assert [feature.kind for feature in data.schema.features] == ["number", "number", "category"]
    assert data.schema.features[2].categories == ["blue", "grün", "red"]
    assert sorted(data.features.values[:, 0]) == sorted(FRAME["width"])
    FRAME.drop(columns="width").to_parquet("parts/year=2020/colour=red/z.parquet")
    with pytest.raises(KnnlabError, match=r"z.parquet: its columns are not those of"):
        read(Path("parts"))


def test_a_named_index_in_parquet_is_an_identifier():
    FRAME.set_axis(pd.Index(RANDOM.permutation(40) * 3, name="sample")).to_parquet("t.parquet")
    data = read(Path("t.parquet"))
    assert (data.schema.identifiers, data.schema.names) == (["sample"], list(FRAME)[:3])
    assert "index (sample)" in join_findings(data, "file_layout")
    assert read(Path("t.parquet"), features=["sample"]).schema.names == ["sample"]


def write_h5ad(counts, **annotations):
    """Write the layout of anndata's specification."""

    def write_frame(group, index, columns):
        group.attrs["_index"] = "_index"
        group.attrs["column-order"] = list(columns)
        group["_index"] = index
        for name, values in columns.items():
            if isinstance(values, pd.Categorical):
                column = group.create_group(name)
                column.attrs["encoding-type"] = "categorical"
                column["categories"] = list(values.categories)
                column["codes"] = values.codes
            else:
                group[name] = values

    with h5py.File("cells.h5ad", "w") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "shape": counts.shape})
        for name in ("data", "indices", "indptr"):
            matrix[name] = getattr(counts, name)
        file["layers/doubled"] = 2 * counts.toarray()
        file["obsm/X_pca"] = counts[:, :3].toarray()
        write_frame(file.create_group("obs"), [f"cell{i}" for i in range(300)], annotations)
        write_frame(file.create_group("var"), ["A", "A", *(f"g{i}" for i in range(998))], {})
    return Path("cells.h5ad")


def test_anndata_stays_sparse_and_takes_labels_and_groups_from_obs():
    counts = sparse.random_array((300, 1000), density=0.02, format="csr", random_state=0)
    types = pd.Categorical(["B", "T", None] * 100)
    donors = pd.Categorical([f"d{i // 10}" for i in range(300)])
    path = write_h5ad(counts, cell_type=types, donor_id=donors, n_genes=np.arange(300) % 7)
    data = read(path)
    is_labelled = np.arange(300) % 3 < 2
    assert sparse.issparse(data.features.values)
    assert np.array_equal(data.features.values.toarray(), counts.toarray()[is_labelled])
    assert data.schema.names[:3] == ["A", "A-1", "g0"]
    assert list_identifiers(data, "obs_names")["cell1"] == "T"
    assert data.groups.grouping.column == "donor_id"
    doubled = read(path, arrays={"features": "doubled"})
    assert np.array_equal(doubled.features.values, 2 * counts.toarray()[is_labelled])
    assert read(path, arrays={"features": "obsm/X_pca"}).schema.names[2] == "X_pca_3"
    with pytest.raises(KnnlabError, match="X, layers/doubled, obsm/X_pca"):
        read(path, arrays={"features": "umap"})

    path = write_h5ad(counts, cell_type=types, batch=donors)
    with pytest.raises(KnnlabError, match="any of cell_type, batch could be the label"):
        read(path)
    assert read(path, label="cell_type", group="batch").schema.classes == ["B", "T"]
    assert read(path, arrays={"features": "X", "labels": "cell_type"}).schema.label == "cell_type"
    with h5py.File(path, "a") as file:
        file["layers/other"] = h5py.ExternalLink("other.h5", "/")
    with pytest.raises(KnnlabError, match="data from other files"):
        read(path)


def test_libsvm_queries_are_groups():
    content = "".join(f"{i // 4 % 2} qid:{i // 4} 1:{i}.5 2:0.5\n" for i in range(80))
    data = read(content, "t.svm")
    assert data.schema.names == ["feature_1", "feature_2"]
    assert data.rows.groups.tolist() == [i // 4 for i in range(80)]
    for later in ("0 qid:3 1:7 2:8\n", "0 1:7 2:8\n", "7,8\n"):
        assert read_later(data, later).tolist() == [[7, 8]]


@pytest.mark.parametrize("line", ["{} 1:{} 3:2 # run 10:30", "{} 3:2 1:{}"])
def test_libsvm_with_comments_or_unsorted_indices(line):
    content = "# made at 9:15\n" + "".join(line.format(i % 2, i) + "\n" for i in range(6))
    data = read(content, "t.svm")
    assert data.features.values.tolist() == [[i, 0, 2] for i in range(6)]


def test_libsvm_files_must_count_alike():
    from_1 = "0 1:1 2:5\n1 1:2 2:6\n"
    from_0 = "0 0:1 1:5\n1 0:2 1:6\n"
    for training, later in ((from_1, from_0), (from_0, from_1)):
        with pytest.raises(KnnlabError, match="every feature would be shifted"):
            read_later(read(training, "t.svm"), later)


def test_the_only_nominal_attribute_of_arff_is_the_label_or_gets_a_question():
    head = "@relation r\n@attribute {} {{ham,spam}}\n@attribute buy numeric\n@attribute zoo numeric"
    head += "\n@data\n"
    sparse_rows = "{1 1}\n{0 spam,2 1}\n{0 spam,1 1}\n{2 1}\n"
    dense_rows = "ham,1,0\nspam,0,1\nspam,1,0\nham,0,1\n"
    for name, rows in (("kind", sparse_rows), ("@@class@@", dense_rows)):
        assert list_labels(read(head.format(name) + rows, "t.arff")) == [
            "ham",
            "spam",
            "spam",
            "ham",
        ]
    with pytest.raises(KnnlabError, match="any of kind, zoo could be the label"):
        read(head.format("kind") + dense_rows, "t.arff")


@pytest.mark.parametrize(
    ("table_header", "labels_header", "spell"),
    [
        ("id", "id", str),
        ("sample", "Sample", str),
        ("id", "sample_id", str),
        ("a", "b", "s{}".format),
    ],
)
def test_a_table_and_its_labels_are_joined_on_their_identifier(table_header, labels_header, spell):
    identifiers = [spell(i) for i in range(100, 140)]
    table = FRAME[["width", "height"]].set_axis(pd.Index(identifiers, name=table_header))
    labels = FRAME[["kind"]].set_axis(pd.Index(identifiers, name=labels_header))
    labels[1:].sample(frac=1, random_state=0).to_csv("y.csv")
    data = read(table.to_csv(), labels_file=Path("y.csv"))
    assert list_labels(data) == list(FRAME["kind"])[1:]
    assert data.schema.names == ["width", "height"]
    assert f"no label for 1 row («{identifiers[0]}»)" in join_findings(data, "file_layout")


def test_row_numbers_of_a_labels_file_join_nothing():
    table = FRAME[["width"]].assign(id=RANDOM.permutation(40))
    FRAME[["kind"]].to_csv("y.csv")
    data = read(table.to_csv(index=False), labels_file=Path("y.csv"))
    assert list_labels(data) == list(FRAME["kind"])


@pytest.mark.parametrize(
    ("first", "second", "columns", "role"),
    [
        ("train.csv", "test.csv", list(FRAME), "test"),
        ("a.tra", "a.tes", list(FRAME), "test"),
        ("train/x.csv", "val/x.csv", list(FRAME), "test"),
        ("Shapes_TRAIN.csv", "Shapes_TEST.csv", list(FRAME), "test"),
        ("a_train.csv", "b_test.csv", list(FRAME), "study"),
        ("red.csv", "white.csv", list(FRAME), "study"),
        ("all.csv", "fewer.csv", ["width", "colour", "kind"], "study"),
        ("known.csv", "unknown.csv", ["width", "height", "colour"], "new"),
        ("train.csv", "test.csv", ["width", "height", "kind"], "new"),
    ],
)
def test_two_files_belong_together_if_their_names_or_columns_say_so(first, second, columns, role):
    for path, frame in ((first, FRAME), (second, FRAME[columns])):
        Path(path).parent.mkdir(exist_ok=True)
        frame.to_csv(path, index=False)
    config = _build_config([first, second], [])
    sources = {"test": config.data.test_path, "new": config.predict.path, "study": config.datasets}
    assert [name for name, source in sources.items() if source] == [role]
    assert config.data.label == (["colour"] if role == "new" and "kind" in columns else [])


def test_the_command_says_how_it_paired_two_files():
    FRAME[:30].to_csv("train.csv", index=False)
    FRAME[30:].to_csv("test.csv", index=False)
    assert "The test rows are in test.csv." in knnlab("run", "test.csv", "train.csv").stdout
    assert summary("train")["test"]["rows"] == 10
    with pytest.raises(KnnlabError, match=r"The test rows are in test.csv. split.method: kfold"):
        _build_config(["train.csv", "test.csv"], ["split.method=kfold"])


def test_a_zip_of_two_tables_in_a_study_of_several():
    Path("set").mkdir()
    FRAME[:30].to_csv("set/train.csv", index=False)
    FRAME[30:].to_csv("set/test.csv", index=False)
    shutil.make_archive("set", "zip", "set")
    assert quick({"data.path": "set.zip"}).summary["test"]["rows"] == 10
    sections = config_of({"datasets": {"zipped": "set.zip", "plain": "set/train.csv"}}).datasets
    assert sections["zipped"]["test_path"] == {"file": "set.zip", "member": "test.csv"}
    assert sections["plain"] == {"path": "set/train.csv"}


def test_names_may_be_in_a_file_and_every_missing_column_is_named():
    names = [f"gene {i}" for i in range(30)]
    table = pd.DataFrame(RANDOM.rand(40, 30)).assign(kind=FRAME["kind"])
    table.to_csv("t.csv", header=False, index=False)
    save_file("\ufeff" + "\r\n".join([*names, "kind", ""]), "genes.txt")
    assert (
        quick({"data.path": "t.csv", "data.names": "genes.txt"}).summary["data"]["features"]
        == names
    )
    data = read(Path("t.csv"), names=[*names, "kind"])
    with pytest.raises(KnnlabError, match=r"2 columns are missing: gene 28, gene 29\."):
        read_later(data, ",".join(names[:28]) + "\n" + ",".join(["1"] * 28))
    with pytest.raises(KnnlabError, match=r"28 columns are missing: gene 2, .*gene 21 and 8 more"):
        read_later(data, "gene 0,gene 1\n1,2\n")
