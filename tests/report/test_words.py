"""Every sentence says what the run did, and nothing that matters is hidden."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from helpers import SMALL, blobs, config_of, full, performed, quick, shared, write_table
from knnlab.config.load import parse_assignments
from knnlab.io.generator import generate
from knnlab.report.formatting import format_number
from knnlab.report.terminal_layout import SCREEN_LINES
from knnlab.text.phrases import shorten_distinctly
from page_text import words


@pytest.mark.usefixtures("blank_figures")
class TestWords:
    def test_several_splits_are_credited_to_the_procedure(self):
        study = full(SMALL | {"split.repeats": 4})
        ks = {split["selected"]["k"] for split in study.summary["splits"]}
        answer = words("answer")
        assert len(ks) > 1
        assert "tuned separately in each split" in answer
        listed_ks = re.sub(r" \(\d times\)", "", re.search("splits selected k = (.*?);", answer)[1])
        assert listed_ks == ", ".join(map(str, sorted(ks)))
        assert f"the final model has k = {study.summary['selected']['k']}." in answer

    def test_one_se_is_not_called_the_best_and_ties_are_named(self):
        study = full({"generate.noise": 3, "select.rule": "one_se", "model.weights": "uniform"})
        best = study.cv.loc[study.cv["mean"].idxmax()]
        assert best["mean"] > study.summary["cv"]["mean"]
        assert f"The best is {best['mean']:.4f}, with k = {best.k};" in words("curve")
        full({"generate.noise": 0.1, "model.k": [1, 3, 5]})
        assert "the best, tied with k = 3, 5. The smallest is taken." in words("curve")

    def test_the_methods_name_the_variants_what_was_left_out_and_the_generator(self):
        full(SMALL | {"data.drop": "x2", "ablation.variants": {"plain": {"model.k": 1}}})
        for phrase in ("data was generated", "left out the column x2", "“plain” (model.k=1)"):
            assert phrase in words("methods")

    def test_the_methods_give_the_rows_that_were_really_held_out(self):
        rows, _ = blobs(40)
        full(
            {
                "data.path": write_table(
                    "t.csv", rows, ["a"] * 10 + ["b"] * 10 + [f"c{i}" for i in range(20)]
                ),
                "data.label": "label",
            }
        )
        assert "6 rows (15%) was held out" in words("methods", "t")

    def test_a_test_file_is_no_grouped_split(self):
        files = [
            write_table(f"{n}.csv", *blobs(seed=i), site=np.arange(90) // 9 + 10 * i)
            for i, n in enumerate("tu")
        ]
        full({"data.path": files[0], "data.test_path": files[1], "data.group": "site"})
        assert "one side of every cross-validation fold." in words("methods", "t")

    @pytest.mark.parametrize(
        "settings",
        [
            {"generate.scales": [1, 1000], "model.scaling": "none"},
            {"model.metric": "cosine"},
            {"model.k": [1, 3], "generate.noise": 5},
            {"model.k": 4, "model.weights": "uniform", "generate.noise": 5},
            {"generate.per_class": 4},
            {"split.method": "none"},
        ],
    )
    def test_advice_can_be_pasted_and_is_not_given_again(self, settings):
        def advice(run_settings):
            summary = quick(run_settings).summary
            text = " ".join([*(f["message"] for f in summary["findings"]), *summary["notes"]])
            return {shlex.split(o.rstrip(".;"))[0] for o in re.findall(r"--set ('.*?'|\S+)", text)}

        given = advice(SMALL | settings)
        assert given
        for option in given:
            taken = SMALL | settings | parse_assignments([option])
            assert config_of(taken) != config_of(SMALL | settings)
            assert option not in advice(taken)

    def test_a_variant_that_wins_by_a_leak_shows_it(self):
        rows, labels = blobs(200, spread=6)
        leak = np.unique(labels, return_inverse=True)[1] + np.random.RandomState(0).rand(200) / 9
        settings = {
            "data.path": write_table("t.csv", rows, labels, after=leak),
            "data.drop": "after",
        }
        full(settings | {"ablation.variants": {"everything": {"data.drop": []}}})
        assert "everything: A feature may leak the label. after alone reaches" in words(
            "ablation", "t"
        )
        assert re.search(r"better \[.*leaky_feature", Path("results/t/summary.txt").read_text())

    def test_all_mistakes_are_counted_and_listed_and_every_link_leads_somewhere(self):
        study = full({"generate.noise": 3})
        wrong = study.predictions.query("actual != predicted")
        assert sorted(study.mistakes.row) == wrong.row.tolist()
        assert study.mistakes.probability.is_monotonic_decreasing
        assert f"{len(wrong)} of 270 predictions are wrong, and these 10" in words("mistakes")
        page = Path("results/demo/report.html").read_text(encoding="utf-8")
        links = re.findall('<a href="(.*?)"', page)
        assert all(
            f'id="{link[1:]}"' in page if link[0] == "#" else Path("results/demo", link).exists()
            for link in links
        )
        assert {"#methods", "cv.csv", "model.npz"} <= set(links)

    def test_nothing_is_said_of_what_the_study_lacks(self):
        full(
            SMALL
            | {"split.method": "none", "cv.folds": "none", "model.k": 1, "model.weights": "uniform"}
        )
        assert not any(
            map(words, ("confusion", "mistakes", "curve", "suspects", "ablation", "rivals"))
        )

    def test_the_terminal_fits_a_screen_with_the_answer_last(self):
        full(
            SMALL
            | {
                "generate.classes": 26,
                "split.repeats": 2,
                "ablation.vary": {"cv.seed": list(range(12))},
            }
        )
        lines = Path("results/demo/summary.txt").read_text().splitlines()
        assert len(lines) <= SCREEN_LINES
        assert [line.split()[0] for line in lines if line[:1].strip()][-1] == "Answer"


@pytest.mark.parametrize(
    "names",
    [
        [
            "a very long name that differs at the end 1",
            "a very long name that differs at the end 2",
        ],
        [
            f"the same long start, {middle}, and then the same long ending"
            for middle in ("one", "two")
        ],
        [f"{'x' * 40}{a}{'y' * 40}{b}" for a in "12" for b in "12"] + ["short"],
    ],
)
def test_long_names_stay_distinct(names):
    short_names = shorten_distinctly(names, 20)
    assert len(set(short_names)) == len(names)
    assert max(map(len, short_names)) <= 26


def test_suspects_are_the_flipped_training_rows_each_once():
    settings = {
        "per_class": 300,
        "classes": 3,
        "features": 2,
        "noise": 1.0,
        "scales": None,
        "seed": 42,
    }
    true, noisy = (generate(**settings, label_noise=share).labels.content for share in (0, 0.1))
    study = quick({"generate.label_noise": 0.1, "split.repeats": 2})
    flipped = set(np.flatnonzero(true != noisy) + 1) & set(
        study.splits.query("role == 'train'").row
    )
    suspects = study.suspects
    assert suspects.row.is_unique
    assert len(flipped & set(suspects.row)) >= max(0.9 * len(suspects), 0.85 * len(flipped))
    assert (suspects.suggested.astype(int) == true[suspects.row - 1]).mean() > 0.9


def test_a_rare_class_is_not_accused_for_being_outvoted():
    suspects = quick({"data.path": shared("Default.xlsx"), "data.label": "default"}).suspects
    assert (suspects.label == "Yes").sum() <= 0.05 * 233


def test_the_training_error_is_that_of_a_model_that_holds_the_row(blank_figures):
    rows, labels = blobs(50, classes=2, spread=3)
    study = full(
        {
            "data.path": write_table("t.csv", rows, labels),
            "model.scaling": "none",
            "split.method": "none",
            "cv.folds": "loo",
        }
    )
    errors = np.load(Path(study.steps.query("step == 'select'").folder.item(), "errors.npz"))
    assert errors["training"].tolist() == pytest.approx(
        [1 - KNeighborsClassifier(k).fit(rows, labels).score(rows, labels) for k in errors["ks"]]
    )
    assert errors["validation"].tolist() == pytest.approx(
        1 - study.cv.query("weights == 'uniform'")["mean"]
    )


@pytest.mark.slow
def test_vector_figures_have_real_text_and_the_same_bytes_each_time():
    settings = SMALL | {"report.figures": ["svg", "pdf"]}
    performed(SMALL)
    assert set(performed(settings)) == {"report", "publish"}
    folder = Path("results/demo")
    first = {
        file.name: file.read_bytes() for file in folder.iterdir() if file.suffix in (".svg", ".pdf")
    }
    assert len(first) == 2 * len(list(folder.glob("*.png")))
    assert b">Predicted class</text>" in first["confusion.svg"]
    assert b"/Type3" not in first["confusion.pdf"]
    performed(settings | {"name": "again"})
    assert all(
        Path("results/again", name).read_bytes() == content for name, content in first.items()
    )


@pytest.mark.parametrize(
    ("value", "text"), [(0.9994, "0.9994"), (0.99996, "0.9999"), (1, "1.0000")]
)
def test_only_a_perfect_score_is_shown_as_1(value, text):
    assert format_number("accuracy", value) == text
