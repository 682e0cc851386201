"""`knnlab example`, and the sample studies that it writes."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from helpers import Run, codes, knnlab, quick, snapshot
from knnlab import KnnlabError
from knnlab.cli.example import SAMPLES, write_sample
from knnlab.config.load import read_file

FINDINGS = {
    "prices": ["left_out", "time_order", "no_better_than_baseline"],
    "diabetes": ["small_test_set"],
    "songs": ["empty_labels"],
    "iris": ["duplicate_rows", "small_test_set"],  # Two of the flowers have equal measurements.
    "wine": ["small_test_set"],
    "fraud": ["missing_values", "imbalance", "few_positives"],
}


def run_sample(changes=None):
    return quick(read_file(Path("config.yaml")) | (changes or {}))


def test_the_command_lists_the_samples_and_writes_one():
    listing = knnlab("example").stdout
    assert all(name in listing for name in SAMPLES)
    assert not snapshot(".")
    assert knnlab("example", "iris").stdout.endswith("Next: knnlab run\n")
    assert set(map(str, snapshot("."))) == {"iris.csv", "new-flowers.csv", "config.yaml"}


def test_listing_the_samples_imports_no_numpy():
    code = "import sys, knnlab.cli.main, knnlab.cli.example; print('numpy' in sys.modules)"
    assert Run([sys.executable, "-c", code]).stdout == "False\n"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_reproducible_names_its_source_and_runs(name):
    assert SAMPLES[name].make_files() == SAMPLES[name].make_files()
    write_sample(name)
    config_text = Path("config.yaml").read_text(encoding="utf-8").replace("\n# ", " ")
    is_generated = name in ("fraud", "patients", "messages", "songs", "prices")
    assert ("The data is generated" if is_generated else "scikit-learn") in config_text
    study = run_sample()
    assert study.summary["name"] == name
    assert codes(study) == FINDINGS.get(name, [])


@pytest.mark.parametrize(
    ("name", "load"), [("iris", load_iris), ("wine", load_wine), ("cancer", load_breast_cancer)]
)
def test_a_public_table_keeps_every_value(name, load):
    write_sample(name)
    table = pd.read_csv(f"{name}.csv", dtype=str)
    X, y = load(return_X_y=True)
    assert table.iloc[:, :-1].map(float).to_numpy().tolist() == X.tolist()
    assert pd.factorize(table.iloc[:, -1])[0].tolist() == y.tolist()


def test_ignoring_the_patients_overstates_the_accuracy():
    write_sample("patients")
    grouped = run_sample().summary["test"]["accuracy"]
    assert run_sample({"data.group": "none"}).summary["test"]["accuracy"] > grouped + 0.15


@pytest.mark.parametrize(
    ("name", "target"), [("iris", "config.yaml"), ("iris", "new-flowers.csv"), ("digits", "digits")]
)
def test_nothing_is_written_if_any_target_exists(name, target):
    Path(target).write_bytes(b"mine")
    with pytest.raises(KnnlabError, match=f"already has {target}, so nothing was written"):
        write_sample(name)
    assert snapshot(".") == {Path(target): b"mine"}


def test_a_failure_to_write_leaves_nothing_behind(monkeypatch):
    open_path = Path.open

    def fail_on_the_config(path, mode="r", *arguments, **options):
        if (path.name, mode) == ("config.yaml", "xb"):
            raise OSError("No space left on device")
        return open_path(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", fail_on_the_config)
    with pytest.raises(OSError, match="No space"):
        write_sample("digits")
    assert not list(Path().iterdir())


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(KnnlabError, match="Did you mean iris"):
        write_sample("irs")
