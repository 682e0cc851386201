"""A change reruns the steps that it affects, and no others, and ends as a clean run would."""

import contextlib
import os
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from helpers import (
    SMALL,
    blobs,
    comparable,
    copy_of_knnlab,
    full,
    performed,
    snakemake,
    summary,
    write_config,
    write_table,
)
from rule_outputs import run_with_rule_outputs

pytestmark = pytest.mark.usefixtures("blank_figures")
BASE = {"data.path": "table.csv", "predict.path": "new.csv"}


def steps(text):
    """Count the names in the text."""
    return Counter(text.split())


REPORT = steps("report publish")
SELECT = REPORT + steps("select predict evaluate fit apply")
SWEEP = SELECT + steps("sweep")
SEARCH = SWEEP + steps("neighbours test_neighbours")
NORMALIZE = SEARCH + steps("normalize normalize")
SPLIT = NORMALIZE + steps("split folds")
INGEST = SPLIT + steps("ingest new_rows")


def write_data(path="table.csv", seed=0):
    write_table(path, *blobs(120, seed=seed, spread=2), site=np.arange(120) % 17)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    with contextlib.chdir(folder):
        write_data()
        write_data("new.csv", 1)
        assert run_with_rule_outputs(BASE) == INGEST
    return folder


@pytest.fixture
def rerun(first_run, clean_run):
    """In a copy of the first run's folder, which also shows that a folder can be moved."""
    shutil.copytree(first_run, ".", dirs_exist_ok=True)

    def run(changes, by_snakemake=False):
        """The tasks of each rule; or the jobs, of which a rule has one for all its tasks."""
        write_config(BASE | changes)
        done = snakemake().jobs if by_snakemake else performed(BASE | changes)
        name = changes.get("name", Path(changes.get("data.path", "table")).stem)
        assert comparable(Path("results", name)) == clean_run(BASE | changes)
        return done

    return run


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"name": "other"}, REPORT),
        ({"select.rule": "one_se"}, SELECT),
        ({"select.score": "macro_f1"}, SELECT),
        ({"model.k": [2, 32]}, SWEEP),
        ({"model.k": "sqrt"}, SWEEP),
        ({"model.weights": "inverse", "model.priors": "uniform", "model.max_distance": 0.7}, SWEEP),
        ({"model.distance_ties": "first", "model.vote_ties": "smallest"}, SWEEP),
        ({"model.k": 33}, SEARCH),
        ({"model.metric": "manhattan"}, SEARCH),
        ({"model.scaling": "robust"}, NORMALIZE),
        ({"cv.seed": 1, "cv.repeats": 2}, SWEEP + steps("folds normalize neighbours")),
        ({"cv.folds": "loo"}, SWEEP + steps("folds normalize neighbours")),
        ({"cv.folds": "none", "model.k": 3, "model.weights": "uniform"}, SELECT),
        ({"split.method": "kfold", "split.repeats": 2}, SPLIT),
        ({"data.group": "site"}, INGEST),
    ],
    ids=lambda value: " ".join(map(str, value.items())) if not isinstance(value, Counter) else "",
)
def test_a_changed_key(rerun, changes, expected):
    assert rerun(changes) == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"select.rule": "one_se"}, SELECT),
        ({"cv.folds": "loo"}, SWEEP + steps("folds normalize neighbours")),
        ({"data.group": "site"}, INGEST),
    ],
    ids=["select", "folds", "ingest"],
)
@pytest.mark.slow
def test_snakemake_starts_one_job_for_each_rule_with_work(rerun, changes, expected):
    assert rerun(changes, by_snakemake=True) == Counter(set(expected))
    assert rerun({}, by_snakemake=True) == steps("publish")


def test_test_rows_are_searched_only_in_the_spaces_that_are_chosen():
    wide = SMALL | {"model.metric": ["euclidean", "manhattan", "chebyshev", "cosine"]}
    first = performed(wide)
    assert (first["neighbours"], first["test_neighbours"]) == (4, 1)
    # The rule and the score choose again among the same searches of the inner parts.
    chosen = {summary()["selected"]["metric"]}
    for k in range(1, 12):
        done = performed(wide | {"model.k": k})
        metric = summary()["selected"]["metric"]
        assert (done["neighbours"], done["test_neighbours"]) == (0, metric not in chosen)
        chosen.add(metric)
        if len(chosen) > 1:
            break
    assert len(chosen) > 1


def test_nothing_runs_when_nothing_that_matters_has_changed(rerun):
    for path in Path().glob("*.csv"):
        os.utime(path)
    for path in Path("results/store/ingest").rglob("*"):
        os.utime(path)
    for path in Path("results/store/manifests").glob("ingest-*"):
        os.utime(path)
    defaults = (
        "model: {scaling: [zscore], k: 1:2:21}  # a comment\nsplit: {seed: 42}\nname: table\n"
    )
    Path("config.yaml").write_text(defaults + "predict: {path: new.csv}\ndata: {path: table.csv}")
    assert not snakemake(cores=1).jobs


def test_editing_starts_at_edit_and_going_back_only_publishes(rerun):
    edit = SEARCH + steps("edit edit")
    assert rerun({"model.editing": "wilson"}) == edit
    assert rerun({"model.editing": "wilson", "model.editing_k": [3, 5]}) == edit
    assert rerun({}) == steps("publish")
    assert not Path("results/table/removed.csv").exists()


def test_a_renamed_file_starts_at_report(rerun):
    Path("table.csv").rename("renamed.csv")
    assert rerun({"data.path": "renamed.csv"}) == REPORT


def test_new_rows_start_at_apply(rerun):
    write_data("new.csv", 2)
    assert rerun({}) == REPORT + steps("new_rows apply")


def test_other_bytes_of_the_same_size_and_time_start_at_ingest(rerun):
    table = Path("table.csv")
    stat = table.stat()
    table.write_bytes(table.read_bytes().replace(b"c0", b"c9"))
    os.utime(table, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert rerun({}) == INGEST
    assert "c9" in summary("table")["data"]["classes"]


def test_the_generator_starts_at_ingest():
    full(SMALL)
    write_config(SMALL)
    jobs = snakemake("--config", "generate={seed: 3}", "model={k: [7]}").jobs
    assert set(jobs) == set(INGEST) - {"new_rows", "apply"}
    assert summary()["selected"]["k"] == 7


@pytest.mark.slow
def test_an_edited_source_file_reruns_the_steps_that_use_it(rerun, tmp_path):
    home = tmp_path / "copy of knnlab"
    edit = copy_of_knnlab(home)
    write_config(BASE)
    edit("rules/common.smk", "{threads} ", "{threads}  ")
    assert not snakemake(home=home).jobs
    edit("knnlab/report/figures/style.py", "#0072B2", "#0000FF")
    assert snakemake(home=home).jobs == REPORT
    before = Path("results/table/cv.csv").read_bytes()
    edit("knnlab/search/norms.py", "np.sqrt(np.square(", "np.cbrt(np.square(")
    jobs = set(snakemake(home=home).jobs)
    assert set(SEARCH) <= jobs
    assert "ingest" not in jobs
    assert Path("results/table/cv.csv").read_bytes() != before


def test_variants_share_work_with_each_other_and_with_earlier_runs(rerun):
    votes = {"model.weights": ["inverse"], "model.k": [9], "model.vote_ties": ["smallest"]}
    each = steps("sweep select predict evaluate report")
    assert rerun({"ablation.vary": votes}) == REPORT + steps("compare") + each + each + each
    more = votes | {"model.metric": ["cosine"]}
    assert rerun({"ablation.vary": more}) == REPORT + each + steps(
        "compare neighbours test_neighbours"
    )
