"""Conditions, and studies over several data sets."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier

from helpers import (
    SMALL,
    blobs,
    full,
    knnlab,
    performed,
    quick,
    snakemake,
    write_config,
    write_table,
)
from knnlab import KnnlabError, load_model, load_study
from knnlab.config.datasets import name_by_stems
from knnlab.report import latex

pytestmark = pytest.mark.usefixtures("blank_figures")
ONE_NN = {"model.k": 1, "model.weights": "uniform"}
EDITING = {
    "ablation.vary": {"model.editing": ["wilson", "condense"]},
    "ablation.across": {"split.label_noise": [0, 0.3]},
}


def tables(count):
    return {f"t{i}": write_table(f"t{i}.csv", *blobs(60, seed=i, spread=2)) for i in range(count)}


@pytest.mark.parametrize("folds", [3, "loo"])
def test_everything_is_learnt_from_the_sample_and_its_flipped_labels(folds):
    rows, labels = blobs(150, spread=2)
    settings = {"data.path": write_table("t.csv", rows, labels), "model.scaling": "none"}
    settings |= {"split.method": "kfold", "split.train_size": 60, "split.label_noise": 0.3}
    study = full(settings | ONE_NN | {"cv.folds": folds})
    for split, of_split in study.splits.groupby("split"):
        train = of_split[of_split.role == "train"]
        x, y = (
            rows[train.row - 1],
            np.where(train.flipped_to == "", labels[train.row - 1], train.flipped_to),
        )
        assert (len(train), (y != labels[train.row - 1]).sum()) == (60, 18)
        tested = study.predictions.query(f"split == {split}")
        assert tested.actual.tolist() == labels[tested.row - 1].tolist()
        peer = KNeighborsClassifier(1)
        assert tested.predicted.tolist() == peer.fit(x, y).predict(rows[tested.row - 1]).tolist()
        held = [(train.fold == fold).to_numpy() for fold in train.fold.unique()]
        right = sum((peer.fit(x[~h], y[~h]).predict(x[h]) == y[h]).sum() for h in held)
        assert study.cv.query(f"split == {split}")["mean"].item() == pytest.approx(right / 60)
    assert load_model("results/t").predict(rows).tolist() == labels.tolist()
    assert "fitted on all 150 rows, with their true labels" in study.summary["notes"][0]


def test_variants_are_compared_within_each_condition():
    settings = SMALL | ONE_NN | {"split.repeats": 3, "ablation.vary": {"model.editing": "wilson"}}
    study = full(
        settings | {"ablation.across": {"generate.classes": [2, 4], "split.train_size": [30, 1]}}
    )
    table = study.ablation
    assert table["generate.classes"].tolist() == [2] * 4 + [4] * 4
    assert table.training_rows.tolist() == [30, 30, 56, 56, 30, 30, 112, 112]
    assert table["model.editing"].tolist() == ["none", "wilson"] * 4
    assert table.p_holm.min() == pytest.approx(min(1, 4 * table.p.min()))
    alone = full(settings | {"generate.classes": 4, "split.train_size": 30, "name": "alone"})
    same = ["score", "difference", "low", "high", "p", "score_low", "score_high", "kept"]
    np.testing.assert_allclose(table[same][4:6], alone.ablation[same])
    edited = study.variants["model.editing=wilson, generate.classes=4, split.train_size=30"]
    assert table.kept[5] == pytest.approx(1 - len(edited.removed) / 90)
    assert [table.score_low[5], table.score_high[5]] == pytest.approx(
        edited.summary["test"]["interval"]
    )
    assert "curves" in study.figures


def test_conditions_need_no_variants():
    study = full(SMALL | {"ablation.across": {"split.train_size": [0.5, 1]}})
    assert study.ablation.variant.tolist() == ["base", "base"]
    assert study.ablation.score[1] == study.summary["test"]["accuracy"]


@pytest.mark.parametrize(
    ("vary", "is_named"),
    [
        ({"generate.classes": 4, "model.k": 1}, True),
        ({"split.seed": 1}, False),
        ({"model.k": 1}, False),
    ],
)
def test_across_is_named_only_where_it_would_pair_variants(vary, is_named):
    notes = full(SMALL | {"ablation.vary": vary, "ablation.design": "full_grid"}).summary["notes"]
    assert any("generate.classes" in n and "ablation.across" in n for n in notes) == is_named
    assert ("ablation.across" in " ".join(notes)) == is_named


@pytest.mark.slow
def test_ranks_are_scipys_and_one_more_data_set_reruns_no_other():
    sets, settings = tables(7), ONE_NN | EDITING | {"cv.folds": "none"}
    performed(settings | {"datasets": dict(list(sets.items())[:2])})
    assert "cannot reach 0.05 with fewer than 6 data sets" in repr(load_study("results/study"))
    done = performed(settings | {"datasets": sets})
    assert (done["ingest"], done["predict"], done["report"]) == (5, 5 * 6, 5 * 7 + 1)
    study = load_study("results/study")
    assert list(study.datasets) == list(sets)
    alone = quick(ONE_NN | {"data.path": "t3.csv", "cv.folds": "none"})
    pd.testing.assert_frame_equal(study.datasets["t3"].predictions, alone.predictions)
    for number, noise in enumerate([0, 0.3]):
        scores = study.ablation[study.ablation["split.label_noise"] == noise].score.to_numpy()
        scores, ranks = scores.reshape(7, 3), study.ranks[study.ranks["split.label_noise"] == noise]
        gaps = (scores - scores[:, :1]).round(12)
        assert ranks.mean_rank.tolist() == pytest.approx(
            stats.rankdata(-scores, axis=1).mean(axis=0)
        )
        assert (ranks.wins - ranks.losses).tolist() == np.sign(gaps).sum(axis=0).tolist()
        assert ranks.p[1:].tolist() == pytest.approx([stats.wilcoxon(g).pvalue for g in gaps.T[1:]])
        friedman = stats.friedmanchisquare(*scores.T).pvalue
        assert study.summary["friedman"][number]["p"] == pytest.approx(friedman)
    assert study.ranks.p_holm.min() == pytest.approx(min(1, 4 * study.ranks.p.min()))
    assert all(Path(folder).is_dir() for folder in study.steps.folder)


@pytest.mark.slow
def test_files_on_the_command_line_are_one_study_to_every_command():
    files = list(tables(2).values())
    assert "Over 2 data sets" in knnlab("run", *files).stdout
    assert 'href="datasets/t1/report.html"' in Path("results/study/report.html").read_text()
    performed({"datasets": name_by_stems(files), "split.seed": 1})
    history = knnlab("history").stdout
    assert history.count("mean accuracy") == 2
    changes = knnlab("diff", history.splitlines()[1].split()[2], "study").stdout
    assert "split.seed" in changes
    assert "datasets.t1.score" in changes
    knnlab("clean")
    Path("results/study/datasets/t0/cv.csv").unlink()
    assert performed({"datasets": name_by_stems(files), "split.seed": 1}) == {"publish": 1}


@pytest.mark.slow
def test_an_archive_of_a_whole_study_is_repeated():
    Path("in").mkdir()
    for seed, name in enumerate("ab"):
        write_table(
            f"in/{name}.csv", *blobs(50, 2 + seed, seed=seed), id=[f"SECRET{i}" for i in range(50)]
        )
    ablation = {"across": {"data.path": ["in/a.csv", "in/b.csv"]}, "vary": {"model.k": 3}}
    sets = {"all": "in/a.csv", "../v1.2": {"path": "in/b.csv", "drop": "f0"}}
    write_config(ONE_NN | {"datasets": sets, "ablation": ablation})
    snakemake("archive")
    knnlab("archive", "--without-data")
    bare, whole = sorted(Path("results/archive").glob("*.zip"))
    assert "the results are the same" in knnlab("verify", whole, "--rerun").stdout
    assert list(load_study(bare).datasets) == list(sets)
    with zipfile.ZipFile(bare) as archive:
        assert not [name for name in archive.namelist() if b"SECRET" in archive.read(name)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"datasets": {"good": "t0.csv", "bad": "gone.csv"}}, "^Data set 'bad': .*gone.csv"),
        ({"datasets": {"bad": {"path": "t0.csv", "lable": 1}}}, "^Data set 'bad': .*data.label"),
        ({"datasets": {"bad": {"label": 1}}}, "^Data set 'bad': give it either a path"),
        ({"datasets": {"a": "t0.csv"}, "predict.path": "t0.csv"}, "predict.path cannot go with"),
        ({"ablation": {"vary": {"model.k": 1}, "across": {"model.k": 3}}}, "across sets too"),
        ({"ablation.across": {"model.k": [3, 0]}}, "^Condition 'model.k=0': model.k cannot be"),
        ({"ablation.across": {"model.k": [3, 3]}}, "listed twice"),
        ({"split.train_size": 20.5}, "a fraction up to 1, or a whole number"),
    ],
)
def test_faults(settings, message):
    tables(1)
    with pytest.raises(KnnlabError, match=message):
        performed(settings)


def test_a_fault_in_one_file_stops_the_run_before_any_search():
    Path("bad.csv").write_text("x,label\n" + "1,a\n" * 9)
    assert knnlab("run", *tables(1).values(), "bad.csv", ok=False).error.startswith(
        "Data set 'bad': "
    )
    assert not Path("results/store/neighbours").exists()


def test_files_that_share_a_stem():
    assert list(name_by_stems(["a/x.csv.gz", "y.v2.csv"])) == ["x", "y.v2"]
    assert list(name_by_stems(["a/x.csv", "b/x.csv"])) == ["a/x.csv", "b/x.csv"]


def test_names_serve_a_file_without_a_header_and_new_rows_in_either_form():
    rows, labels = blobs(60, 2)
    table = pd.DataFrame({"kind": labels, "Width": rows[:, 0], "height": rows[:, 1]})
    table.to_csv("t.csv", header=False, index=False)
    table.iloc[:, 1:].to_csv("new.csv", header=False, index=False)
    settings = ONE_NN | {"data": {"path": "t.csv", "names": list(table), "label": "kind"}}
    study = full(settings | {"predict.path": "new.csv"})
    assert study.summary["data"]["features"] == ["Width", "height"]
    assert study.new_predictions.predicted.tolist() == labels.tolist()
    assert load_model("results/t").predict(table[["height", "Width"]]).tolist() == labels.tolist()
    with pytest.raises(KnnlabError, match=r"it has 3 columns, but data.names has 2 names"):
        full(settings | {"data.names": ["a", "kind"]})
    table.to_csv("t.csv", index=False)
    with pytest.raises(KnnlabError, match="it has a header"):
        full(settings)


def test_the_table_for_a_paper_marks_its_cells_and_keeps_names_as_text():
    name = r"[a] \input{x} 5% & $b_1^2$ #~ <c> --*"
    variants = {name: {"data.features": "x3"}, "same": {"cv.seed": 1}}
    study = full(ONE_NN | {"generate.features": 3, "ablation.variants": variants})
    text, (best, worse, _) = Path("results/demo/ablation.tex").read_text(), study.ablation.score
    assert text.count(rf"\textbf{{{best:.4f}}}") == 2
    assert rf"{worse:.4f}\rlap{{$\downarrow$}}" in text
    assert latex.escape(name).replace(" ", "") in text.replace(r"\\", "").replace(" ", "")
    assert latex.escape(r"[a]\b_--") == r"{[}a{]}\textbackslash{}b\_-{}-"
    if shutil.which("pdflatex"):  # Too large a package to ask of every machine.
        start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
        Path("paper.tex").write_text(f"{start}\n{text}\\end{{document}}")
        subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)
