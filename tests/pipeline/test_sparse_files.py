"""Sparse files of every format are the same table as the dense one."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from helpers import full, quick, shared
from knnlab import KnnlabError, load_model

SETTINGS = {"model.k": [1, 5], "model.scaling": "minmax", "data.group": "none"}


def table(rows=300, features=1000):
    random = np.random.RandomState(0)
    labels = np.arange(rows) % 3
    values = (random.rand(rows, features) < 0.01) * random.randint(1, 9, (rows, features)) / 4
    values[np.arange(rows), labels] += random.rand(rows).round(2)
    values[0, -1] = 1
    return values, labels


def libsvm(rows, labels):
    dump_svmlight_file(rows, labels, "t.svm", zero_based=False)
    return "t.svm"


def npz(rows, labels):
    sparse.save_npz("t.npz", sparse.csc_matrix(rows))
    np.save("y.npy", labels)
    return {"file": "t.npz", "labels_file": "y.npy"}


def matlab(rows, labels):
    io.savemat("t.mat", {"X": sparse.csc_matrix(rows), "Y": labels[:, None]})
    return "t.mat"


def matlab_73(rows, labels):
    columns = sparse.csc_array(rows)
    with h5py.File("t.mat", "w", userblock_size=512) as file:
        group = file.create_group("X")
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(len(rows)))
        group["data"], group["ir"], group["jc"] = (
            columns.data,
            np.uint64(columns.indices),
            np.uint64(columns.indptr),
        )
        file["Y"] = labels[None] * 1.0
    with open("t.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return "t.mat"


def arff(rows, labels):
    header = [f"@attribute w{i} numeric" for i in range(rows.shape[1])]
    lines = (
        "{" + ",".join(f"{i} {value:g}" for i, value in enumerate([*row, label]) if value) + "}"
        for row, label in zip(rows, labels, strict=True)
    )
    Path("t.arff").write_text(
        "\n".join(["@relation t", *header, "@attribute kind {0,1,2}", "@data", *lines])
    )
    return "t.arff"


@pytest.mark.parametrize("write", [libsvm, npz, matlab, matlab_73, arff])
def test_each_format_stays_sparse_and_gives_the_dense_results(write, blank_figures):
    rows, labels = table()
    np.savez("dense.npz", X=rows, y=labels)
    study = full(SETTINGS | {"data.path": (path := write(rows, labels)), "predict.path": path})
    pd.testing.assert_frame_equal(
        study.predictions, quick(SETTINGS | {"data.path": "dense.npz"}).predictions
    )
    assert len(study.summary["data"]["features"]) == 1000
    assert Path("results/t/model.npz").stat().st_size < rows.nbytes / 10
    assert (
        study.new_predictions.predicted.tolist() == load_model("results/t").predict(rows).tolist()
    )


def test_libsvm_files_agree_by_index_whatever_each_holds():
    Path("a.txt").write_text(
        "".join(f"{i % 2} {1 + 2 * (i % 2)}:{1 + i / 50} 5:1\n" for i in range(30))
    )
    Path("b.txt").write_text("0 1:1\n1 3:1 9:4\n+1 0:7 3:2 # a comment\n")
    study = quick({"data.path": "a.txt", "data.test_path": "b.txt", "model.k": 1})
    assert study.summary["test"]["correct"] == 3


def test_heart_scale():
    data = quick({"data.path": shared("heart_scale")}).summary["data"]
    assert (data["rows"], len(data["features"])) == (270, 13)


def test_an_index_past_the_limit_is_refused():
    Path("a.txt").write_text("0 1:1\n1 999999999:1\n")
    with pytest.raises(KnnlabError, match="over the limit of 2,000,000"):
        quick({"data.path": "a.txt"})
