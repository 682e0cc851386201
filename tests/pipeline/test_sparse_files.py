"""Sparse files of every format are the same table as the dense one."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from helpers import full, quick, shared
from knnlab import KNNClassifier, KnnlabError, load_model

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
    Path("b.txt").write_text("0 1:1\n1 3:1 9:4\n+1 8:7 3:2 # a comment\n")
    study = quick({"data.path": "a.txt", "data.test_path": "b.txt", "model.k": 1})
    assert study.summary["test"]["correct"] == 3
    messages = " ".join(finding["message"] for finding in study.summary["findings"])
    assert "ignored indices that are not features: feature_8, feature_9." in messages


def test_heart_scale():
    data = quick({"data.path": shared("heart_scale")}).summary["data"]
    assert (data["rows"], len(data["features"])) == (270, 13)


def test_an_index_past_the_limit_is_refused():
    Path("a.txt").write_text("0 1:1\n1 999999999:1\n")
    with pytest.raises(KnnlabError, match="over the limit of 2,000,000"):
        quick({"data.path": "a.txt"})


def write_spread_out(path, rows, labels, step):
    """Write a LIBSVM file whose indices are `step` apart, and return its rows at full width."""
    entries = sparse.csr_array(rows)
    shape = (len(rows), step * (rows.shape[1] - 1) + 1)
    spread = sparse.csr_array((entries.data, step * entries.indices, entries.indptr), shape)
    dump_svmlight_file(spread, labels, path, zero_based=False)
    return spread


def make_rows_with_unseen_columns():
    """Return training rows, new rows and the labels of each. Only new rows use columns 5 to 9."""
    random = np.random.RandomState(0)
    rows = (random.rand(80, 20) < 0.4) * random.rand(80, 20).round(3)
    rows[:60, 5:10] = 0
    labels = np.arange(80) % 2
    rows[:, 0] += labels
    return rows[:60], rows[60:], labels[:60], labels[60:]


@pytest.mark.parametrize(
    ("metric", "scaling"),
    [("euclidean", "zscore"), ("manhattan", "minmax"), ("chebyshev", "none"), ("cosine", "zscore")],
)
def test_unused_indices_cost_nothing_and_count_in_new_rows(metric, scaling, blank_figures):
    train, new, train_labels, new_labels = make_rows_with_unseen_columns()
    write_spread_out("train.svm", train, train_labels, step=100_000)
    full_width = write_spread_out("new.svm", new, new_labels, step=100_000)
    keys = {"k": 5, "weights": "inverse_square", "metric": metric, "scaling": scaling}
    expected = KNNClassifier(**keys).fit(train, train_labels).predict_proba(new)

    study = full({"data.path": "train.svm", "predict.path": "new.svm", "model": keys})
    assert len(study.summary["data"]["features"]) == 15
    assert Path("results/train/model.npz").stat().st_size < 20_000
    assert study.new_predictions[["p_0", "p_1"]].to_numpy() == pytest.approx(expected)
    assert load_model("results/train").predict_proba(full_width) == pytest.approx(expected)

    study = quick({"data.path": "train.svm", "data.test_path": "new.svm", "model": keys})
    assert study.predictions[["p_0", "p_1"]].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("n_features", [5701, 15], ids=["every index", "the used indices"])
def test_a_rerun_has_the_archives_features_and_counts_unseen_indices(n_features):
    train, new, train_labels, new_labels = make_rows_with_unseen_columns()
    used = np.unique(write_spread_out("train.svm", train, train_labels, step=300).indices)
    write_spread_out("test.svm", new, new_labels, step=300)
    indices = used if n_features == len(used) else range(n_features)
    features = [f"feature_{index + 1}" for index in indices]
    keys = {"k": 5, "weights": "inverse_square", "scaling": "zscore"}
    data = {"path": "train.svm", "test_path": "test.svm"}
    archived = {"resolved_data": {"schema": {"label": [], "features": features}, "grouping": None}}
    study = quick({"data": data | {"archived": archived}, "model": keys})
    expected = KNNClassifier(**keys).fit(train, train_labels).predict_proba(new)
    assert study.summary["data"]["features"][:n_features] == features
    assert study.predictions[["p_0", "p_1"]].to_numpy() == pytest.approx(expected)


def test_a_dense_array_may_have_a_column_for_each_unused_index():
    train, new, train_labels, new_labels = make_rows_with_unseen_columns()
    write_spread_out("train.svm", train, train_labels, step=300)
    full_width = write_spread_out("test.svm", new, new_labels, step=300)
    np.savez("test.npz", X=full_width.toarray(), y=new_labels)
    settings = {"data.path": "train.svm", "model": {"k": 5, "weights": "inverse_square"}}
    pd.testing.assert_frame_equal(
        quick(settings | {"data.test_path": "test.npz"}).predictions,
        quick(settings | {"data.test_path": "test.svm"}).predictions,
    )


@pytest.mark.parametrize("column", ["feature_301", "301"])
def test_a_column_among_unused_indices_is_found_by_name_or_position(column):
    train, _, labels, _ = make_rows_with_unseen_columns()
    write_spread_out("train.svm", train, labels, step=300)
    study = quick({"data.path": "train.svm", "data.drop": column, "model.k": 1})
    assert {"feature_301", "feature_601"} & {*study.summary["data"]["features"]} == {"feature_601"}
