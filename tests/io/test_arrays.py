from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from knnlab import KnnlabError
from tables import list_labels, read, read_later, save_file

X = np.random.RandomState(0).rand(12, 4)
Y = np.arange(12) % 3
NAMES = np.array(["oak", "elm", "rowan"])[Y]


def assert_is_x(data, labels=Y):
    assert np.array_equal(data.features.values, X)
    assert list_labels(data) == list(map(str, labels))


@pytest.mark.parametrize(
    ("arrays", "labels"),
    [
        ({"X": X, "y": Y}, Y),
        ({"X": X.T, "y": Y[None] * 1.0, "seed": 3}, Y),
        ({"X": X, "y": NAMES, "features": np.array(list("abcd"))}, NAMES),
        ({"all": np.column_stack([X, Y])}, Y),
        ({"images": X.reshape(12, 2, 2), "y": Y[:, None]}, Y),
    ],
)
def test_a_matrix_and_its_labels_are_found(arrays, labels):
    np.savez("a.npz", **arrays)
    io.savemat("a.mat", arrays)
    assert_is_x(read(Path("a.npz")), labels)
    assert_is_x(read(Path("a.mat")), labels)


def test_matlab_structs_cells_and_sparse_matrices():
    io.savemat("a.mat", {"s": {"X": sparse.csc_array(X), "y": NAMES.astype(object)}})
    assert_is_x(read(Path("a.mat")), NAMES)


def save_version_73(fill):
    with h5py.File("a.mat", "w", userblock_size=512) as file:
        fill(file)
    with open("a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return Path("a.mat")


def test_matlab_version_73():
    def fill(file):
        file.create_dataset("X", data=X.T).attrs["MATLAB_class"] = np.bytes_("double")
        cells = []
        for i, name in enumerate(NAMES):
            cells.append(
                file.create_dataset(
                    f"#refs#/{i}", data=np.array([[ord(c)] for c in name], np.uint16)
                )
            )
            cells[-1].attrs["MATLAB_class"] = np.bytes_("char")
        references = np.array([[cell.ref for cell in cells]], dtype=h5py.ref_dtype)
        file.create_dataset("y", data=references).attrs["MATLAB_class"] = np.bytes_("cell")

    assert_is_x(read(save_version_73(fill)), NAMES)


def test_a_matlab_table_gets_advice():
    def fill(file):
        file.create_dataset("T", data=np.zeros((1, 6), np.uint32)).attrs["MATLAB_class"] = (
            np.bytes_("table")
        )

    with pytest.raises(KnnlabError, match="writetable"):
        read(save_version_73(fill))


def test_a_mat_file_cannot_pull_in_another_file():
    Path("other.bin").write_bytes(X.tobytes())
    path = save_version_73(
        lambda file: file.create_dataset("X", (12, 4), "f8", external=[("other.bin", 0, X.nbytes)])
    )
    with pytest.raises(KnnlabError, match="refers to other files"):
        read(path)


def test_several_matrices_must_be_named():
    io.savemat("a.mat", {"XTrain": X, "yTrain": Y, "XTest": X[:5], "yTest": Y[:5]})
    with pytest.raises(KnnlabError, match=r"XTrain \(12 x 4\).*data.arrays"):
        read(Path("a.mat"))
    assert_is_x(read(Path("a.mat"), arrays={"features": "XTrain", "labels": "yTrain"}))


@pytest.mark.parametrize(
    "labels",
    [
        "\n".join(NAMES),
        "kind\n" + "\n".join(NAMES),
        ",".join(NAMES),
        pd.DataFrame({"label": NAMES}).to_csv(),
    ],
)
def test_labels_may_be_kept_apart(labels):
    np.save("x.npy", X)
    assert_is_x(read(Path("x.npy"), labels_file=save_file(labels, "y.txt")), NAMES)


def test_embeddings_of_another_width_are_refused():
    for name, array in {"x": X, "y": Y, "one": X[0], "wider": np.hstack([X, X])}.items():
        np.save(name, array)
    data = read(Path("x.npy"), labels_file=Path("y.npy"))
    assert_is_x(data)
    assert np.array_equal(read_later(data, Path("one.npy")), X[:1])
    with pytest.raises(KnnlabError, match="8 columns cannot be matched"):
        read_later(data, Path("wider.npy"))


def test_a_labels_file_in_another_order_is_joined_or_refused():
    data = read("id,x\n1,5\n2,7\n", labels_file=save_file("id,label\n2,a\n1,b\n", "y.csv"))
    assert data.rows.labels.tolist() == [1, 0]
    labels = save_file("site,label\n" + "2,a\n1,b\n" * 4, "y.csv")
    with pytest.raises(KnnlabError, match="Put both files in one order"):
        read("site,x\n" + "1,5\n2,7\n" * 4, labels_file=labels)


def test_declared_types_are_kept():
    frame = pd.DataFrame(
        {
            "zip": ["01", "02", "01"],
            "code": pd.Categorical(["1", "2", "1"]),
            "n": [1, 5, None],
            "k": list("aba"),
        }
    )
    frame.to_parquet("a.parquet")
    arff = (
        "@relation r\n@attribute zip string\n@attribute code {1,2}\n@attribute n real\n@attribute"
        " 'seen on' date 'yyyy-MM-dd'\n@attribute k"
        " {a,b}\n@data\n01,1,1,2020-01-01,a\n02,2,?,2020-01-02,b\n"
    )
    for data in (read(Path("a.parquet")), read(arff, "a.arff")):
        assert [feature.kind for feature in data.schema.features] == [
            "category",
            "category",
            "number",
        ]
