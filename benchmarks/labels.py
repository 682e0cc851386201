"""Hamming loss / label ranking average precision, under 10-fold nested cross-validation."""

from collections.abc import Iterator

from benchmarks.measure import SHARED, join_cells, run_workflow
from knnlab import load_study

MODELS = ["auto", "textbook", "logistic", "forest"]
COLUMNS = ["table", *MODELS]
SCORES = ["hamming_loss", "label_ranking_average_precision"]


def _score_models(file: str, score: str) -> list[float]:
    """Return each model's test score. The kNN is tuned as it is without `select.score`."""
    textbook = {"model.preset": "textbook", "select.by": "micro_f1"}
    settings = {
        "data.path": str(SHARED / file),
        "split": {"method": "kfold", "folds": 10},
        "model.preset": "auto",
        "select.score": score,
        "rivals": ["logistic", "forest"],
        "ablation.variants": {"textbook": textbook},
    }
    run_workflow(settings | {"name": "study"}, fresh=score == SCORES[0])
    scores = load_study("results/study").ablation.set_index("variant").score
    return [scores["base"], *scores[MODELS[1:]]]


def make_rows() -> Iterator[str]:
    """Yield a line for each of two tables of the Mulan library."""
    for name in ("yeast", "emotions"):
        if not SHARED.exists():
            yield join_cells(name, f"not measured: needs {name}.arff.gz", "", "", "")
            continue
        by_score = [_score_models(f"{name}.arff.gz", score) for score in SCORES]
        pairs = zip(*by_score, strict=True)
        yield join_cells(name, *(f"{loss:.3f} / {precision:.3f}" for loss, precision in pairs))
