"""Tables that come with other files: labels, test rows, and folders around or beside them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import config_of
from knnlab import KnnlabError
from tables import list_labels, read, save_file

LABELS = ["a", "a", "b"] * 10
FRAME = pd.DataFrame({"id": range(1, 31), "x": np.random.RandomState(0).rand(30), "y": LABELS})


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (["id", "y"], {"header": False}),
        (["id", "y"], {"header": ["sample", "y"]}),
        (["y", "id"], {}),
        (["id", "y"], {"index": True}),
    ],
)
def test_numbered_labels_find_their_rows_in_any_order(columns, options, step):
    labels = save_file(FRAME[columns][::step].to_csv(**{"index": False, **options}), "y.csv")
    assert list_labels(read(FRAME[["id", "x"]].to_csv(index=False), labels_file=labels)) == LABELS


def test_other_folders_may_lie_beside_the_training_and_the_test_table():
    Path("set/notes").mkdir(parents=True)
    Path("set/notes/a.txt").write_text("a")
    for name in ("train", "test"):
        FRAME.to_csv(f"set/{name}.csv", index=False)
    data = config_of({"data.path": "set"}).data
    assert (data.path.member, data.test_path.member) == ("train.csv", "test.csv")


def test_a_zip_may_wrap_parquet_parts_in_a_folder():
    FRAME.to_parquet("parts", partition_cols=["y"])
    shutil.make_archive("packed", "zip", base_dir="parts")
    assert list_labels(read(Path("packed.zip"))) == sorted(LABELS)


def test_no_advice_leaves_out_a_part_of_the_training_rows():
    Path("set").mkdir()
    for name in ("train-0", "train-1", "test-0"):
        FRAME.to_parquet(f"set/{name}.parquet")
    with pytest.raises(KnnlabError, match="Put the parts in a folder named train"):
        read(Path("set"))


def test_a_stata_file_with_one_label_for_two_values_is_not_called_damaged():
    FRAME.to_stata("a.dta", value_labels={"id": {1: "low", 2: "low"}})
    with pytest.raises(KnnlabError, match="the same value label"):
        read(Path("a.dta"))
