"""The scenarios of `docs/coverage.md`, each named by its rows, its classifier and its design.

The constants of the intervals and tests were chosen on `DEVELOPMENT`. `VALIDATION` has other
populations, and is only for checking them: a constant that it helps to choose needs new ones.
"""

import itertools

from benchmarks.simulation.classifier import PlainKNN
from benchmarks.simulation.populations import (
    Chequerboard,
    GaussianClasses,
    Population,
    RealTable,
)
from benchmarks.simulation.study import Design, Scenario
from knnlab.evaluation.summary import BINARY_SCORES
from knnlab.methods.selection import CutoffRule

_CLASS_SCORES = ("accuracy", "balanced_accuracy", "macro_f1")
_ALL_SCORES = (*_CLASS_SCORES, *BINARY_SCORES, "cost", "log_loss")

POPULATIONS: dict[str, Population] = {
    "60": GaussianClasses(60),
    "300": GaussianClasses(300),
    "600": GaussianClasses(600),
    "300, easy": GaussianClasses(300, gap=3.8),
    "300, 10 classes": GaussianClasses(300, (0.1,) * 10, gap=2),
    "300, 100 classes": GaussianClasses(300, (0.01,) * 100, gap=4),
    "300, a 5% class": GaussianClasses(300, (0.95, 0.05), gap=2),
    "600, a 5% class": GaussianClasses(600, (0.95, 0.05), gap=2),
    "3,000, a 5% class": GaussianClasses(3000, (0.95, 0.05), gap=2.5),
    **{f"{n} sites": GaussianClasses(30 * n, n_groups=n, group_shift=0.8) for n in (4, 10, 50)},
    "20 uneven sites": GaussianClasses(600, n_groups=20, group_shift=0.8, uneven_groups=True),
    "20 sites, a 5% class": GaussianClasses(600, (0.95, 0.05), 2, n_groups=20, group_shift=0.8),
    **{
        f"{n} patients": GaussianClasses(8 * n, n_groups=n, group_shift=1, one_class_per_group=True)
        for n in (10, 20, 60)
    },
    "60 patients, easy": GaussianClasses(480, (0.5, 0.5), 3.8, 60, 1, one_class_per_group=True),
    "60 patients, a 10% class": GaussianClasses(
        480, (0.9, 0.1), 2.5, 60, 1, one_class_per_group=True
    ),
    "chequerboard, 150": Chequerboard(150),
    "chequerboard, 600, a 15% class": Chequerboard(600, positive_share=0.15),
    "chequerboard, 30 sites": Chequerboard(450, positive_share=0.3, n_groups=30),
    "letters, 500": RealTable("letter-recognition.data", 0, 500),
    "letters, 400, vowels": RealTable("letter-recognition.data", 0, 400, tuple("AEIOU")),
    "mammography, 1,500": RealTable("mammography.csv", 6, 1500, ("1",)),
}
CLASSIFIERS = {
    "k = 5": PlainKNN(),
    "k = 15, cut at the base rate": PlainKNN((15,), "base rate"),
    "tuned k": PlainKNN((1, 3, 5, 9, 15, 21)),
    "tuned k and cut-off": PlainKNN((5, 15, 31), CutoffRule(score="balanced_accuracy")),
    "tuned k, least cost": PlainKNN((5, 15, 31), CutoffRule(score="cost")),
    "tuned k, sensitivity of 0.8": PlainKNN(
        (15, 31), CutoffRule(score="specificity", constrained_rate="sensitivity", minimum=0.8)
    ),
}
DESIGNS = {
    "one split": Design(),
    **{f"{n} repeats": Design(repeats=n) for n in (2, 3, 10)},
    "5 folds": Design("kfold"),
    "5 folds, 3 repeats": Design("kfold", repeats=3),
    "one split, 70% tested": Design(test_ratio=0.7),
    "3 repeats, 70% tested": Design(repeats=3, test_ratio=0.7),
    "one split, a tenth trained on": Design(train_size=0.1),
    "3 repeats, a tenth trained on": Design(repeats=3, train_size=0.1),
    "10 repeats, a tenth trained on": Design(repeats=10, train_size=0.1),
    "one split, 30% flipped": Design(label_noise=0.3),
    "3 repeats, 30% flipped": Design(repeats=3, label_noise=0.3),
    "10 repeats, 30% flipped": Design(repeats=10, label_noise=0.3),
    "5 folds, a fifth, 30% flipped": Design("kfold", train_size=0.2, label_noise=0.3),
}

ScenarioName = tuple[str, str, str]


def get_scenario(population: str, classifier: str, design: str) -> Scenario:
    """Return the scenario with these names. With a cut-off, every score is checked."""
    scores = _CLASS_SCORES if CLASSIFIERS[classifier].cutoff is None else _ALL_SCORES
    return Scenario(POPULATIONS[population], DESIGNS[design], CLASSIFIERS[classifier], scores)


def _combine(
    populations: list[str], classifiers: list[str], designs: list[str]
) -> list[ScenarioName]:
    return list(itertools.product(populations, classifiers, designs))


_USUAL_DESIGNS = ["one split", "3 repeats", "5 folds"]
_FIXED_CUTOFF = "k = 15, cut at the base rate"
_TUNED_CUTOFF = "tuned k and cut-off"
DEVELOPMENT = [
    *_combine(["300"], ["k = 5"], list(DESIGNS)),
    *_combine(
        ["60", "300, easy", "300, 10 classes", "300, a 5% class", "10 sites", "20 patients"],
        ["k = 5"],
        ["one split", "2 repeats", "10 repeats", "5 folds"],
    ),
    *_combine(["300, 100 classes"], ["k = 5"], ["one split", "3 repeats"]),
    *_combine(["4 sites", "10 patients"], ["k = 5"], ["10 repeats", "5 folds"]),
    *_combine(
        ["50 sites", "20 uneven sites", "60 patients, easy", "60 patients, a 10% class"],
        ["k = 5"],
        ["one split", "5 folds"],
    ),
    *_combine(["300", "300, a 5% class"], ["tuned k"], [*_USUAL_DESIGNS, "one split, 30% flipped"]),
    *_combine(["600", "600, a 5% class", "60 patients"], [_FIXED_CUTOFF], _USUAL_DESIGNS),
    *_combine(["20 sites, a 5% class"], [_FIXED_CUTOFF], ["one split"]),
    *_combine(["600", "600, a 5% class"], [_TUNED_CUTOFF], ["one split", "3 repeats"]),
    *_combine(["60 patients", "3,000, a 5% class"], [_TUNED_CUTOFF], ["one split"]),
    *_combine(["600"], ["tuned k, least cost", "tuned k, sensitivity of 0.8"], ["one split"]),
]
VALIDATION = [
    *_combine(["chequerboard, 150", "letters, 500"], ["tuned k"], _USUAL_DESIGNS),
    *_combine(["chequerboard, 150"], ["tuned k"], ["10 repeats", "3 repeats, 30% flipped"]),
    *_combine(["chequerboard, 30 sites"], ["tuned k", _TUNED_CUTOFF], ["one split", "5 folds"]),
    *_combine(["chequerboard, 600, a 15% class"], [_TUNED_CUTOFF], _USUAL_DESIGNS),
    *_combine(
        ["chequerboard, 600, a 15% class"],
        ["tuned k, least cost", "tuned k, sensitivity of 0.8"],
        ["one split"],
    ),
    *_combine(["letters, 400, vowels"], [_TUNED_CUTOFF], ["one split", "3 repeats"]),
    *_combine(["mammography, 1,500"], ["tuned k", _TUNED_CUTOFF], ["one split", "3 repeats"]),
]
