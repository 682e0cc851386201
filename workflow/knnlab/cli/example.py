"""`knnlab example`, which writes a sample study's data and its commented config."""

import os
import textwrap
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from knnlab.cli.init import fill_template
from knnlab.config.load import DEFAULT_FILE, RawConfig, override
from knnlab.errors import KnnlabError
from knnlab.methods.deferred import defer
from knnlab.text.phrases import format_list, make_printable, suggest_spelling
from knnlab.text.tables import format_table

_LINE_WIDTH = 88


@dataclass(frozen=True)
class Sample:
    """A sample study.

    `summary` is its line in the list, and `description` says what the data is and where it comes
    from. `make_files` returns the content of each file by its path, and `settings` has the
    config's dotted keys.
    """

    summary: str
    description: str
    make_files: Callable[[], dict[str, bytes]]
    settings: RawConfig


SAMPLES = {
    "iris": Sample(
        "Three species of flower, from four measurements. Start here.",
        "iris.csv has 150 iris flowers of three species, with four measurements in cm. The data "
        "is Edgar Anderson's, published by R. A. Fisher (1936), as bundled with scikit-learn. "
        "new-flowers.csv has four made-up flowers without a species, for you to classify.",
        defer("knnlab.cli.sample_data", "load_iris"),
        {"data.path": "iris.csv", "data.label": "species"},
    ),
    "wine": Sample(
        "Three kinds of wine. The features' units differ, so scaling matters.",
        "wine.csv has 13 chemical measurements of 178 wines from three cultivars. The data is by "
        "M. Forina and others, from the UCI Machine Learning Repository, as bundled with "
        "scikit-learn.",
        defer("knnlab.cli.sample_data", "load_wine"),
        {"data.path": "wine.csv", "data.label": "cultivar"},
    ),
    "cancer": Sample(
        "Benign or malignant tumours: two classes, with sensitivity and specificity.",
        "cancer.csv has 30 measurements of the cell nuclei in 569 breast tumours. The data is "
        "Breast Cancer Wisconsin (Diagnostic), by W. H. Wolberg, W. N. Street and O. L. "
        "Mangasarian, from the UCI Machine Learning Repository, as bundled with scikit-learn.",
        defer("knnlab.cli.sample_data", "load_cancer"),
        {"data.path": "cancer.csv", "data.label": "diagnosis", "data.positive": "malignant"},
    ),
    "digits": Sample(
        "Images of handwritten digits, in a folder for each class.",
        "digits/ has 500 images of handwritten digits, 8 by 8 pixels, in a folder for each class. "
        "They are from Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak, "
        "from the UCI Machine Learning Repository, as bundled with scikit-learn.",
        defer("knnlab.cli.sample_data", "load_digits"),
        {"data.path": "digits"},
    ),
    "fraud": Sample(
        "A rare class, with a category, missing values and useless features (generated).",
        "fraud.csv has 3,000 card payments, of which 3% are frauds. The data is generated, and "
        "says nothing about real fraud. customer_age, card_age_months and day_of_month are noise.",
        defer("knnlab.cli.sample_data", "generate_fraud"),
        {
            "data.path": "fraud.csv",
            "data.label": "fraud",
            "data.positive": "yes",
            "select.score": "balanced_accuracy",
            "select.cutoff": "tuned",
        },
    ),
    "patients": Sample(
        "Several visits by each patient, which must stay together (generated).",
        "patients.csv has 120 patients, with four to six visits each. The data is generated, and "
        "says nothing about real patients. One patient's visits are alike, so a split that "
        "ignores data.group overstates the accuracy.",
        defer("knnlab.cli.sample_data", "generate_patients"),
        {
            "data.path": "patients.csv",
            "data.label": "diagnosis",
            "data.group": "patient_id",
            "model.k": "1:4:81",
        },
    ),
    "messages": Sample(
        "Short texts on three topics (generated).",
        "messages.csv has 600 short messages to a help desk, on three topics. The data is "
        "generated from a few phrases, so it is easier than real text.",
        defer("knnlab.cli.sample_data", "generate_messages"),
        {"data.path": "messages.csv", "data.label": "topic", "data.text": "text"},
    ),
    "diabetes": Sample(
        "A number to predict: how far a disease progresses in a year.",
        "diabetes.csv has ten measurements of 442 patients, and a measure of their disease's "
        "progression a year later. The data is from B. Efron, T. Hastie, I. Johnstone and R. "
        "Tibshirani (2004), as bundled with scikit-learn.",
        defer("knnlab.cli.sample_data", "load_diabetes"),
        {"data.path": "diabetes.csv", "data.label": "progression", "model.k": "1:3:61"},
    ),
    "songs": Sample(
        "Several labels for each row: the moods of songs (generated).",
        "songs.csv has 800 songs, each with any number of four moods. The data is generated, and "
        "says nothing about real music. seconds and year are noise.",
        defer("knnlab.cli.sample_data", "generate_songs"),
        {
            "data.path": "songs.csv",
            "data.label": "moods",
            "data.label_separator": "semicolon",
            "model.k": "1:4:81",
        },
    ),
    "prices": Sample(
        "Rows in time order, which a shuffled split would overrate (generated).",
        "prices.csv has 1,000 days of a random walk, and whether its price is higher 20 days "
        "later. The data is generated, and nothing can predict it.",
        defer("knnlab.cli.sample_data", "generate_prices"),
        {"data.path": "prices.csv", "data.label": "in_20_days"},
    ),
}


def list_samples() -> None:
    """Print the name and the summary of each sample study."""
    rows = [[name, sample.summary] for name, sample in SAMPLES.items()]
    print(format_table([["name", "study"], *rows], left=(0, 1)))
    print("\nTo write one into this folder: knnlab example iris")


def write_sample(name: str) -> None:
    """Write a sample's data and config into the working folder, unless any of them exists."""
    sample = SAMPLES.get(name.lower())
    if sample is None:
        raise KnnlabError(
            f"There is no example called {make_printable(name)}. Use one of "
            f"{', '.join(SAMPLES)}.{suggest_spelling(name, SAMPLES)}"
        )
    description = textwrap.wrap(sample.description, _LINE_WIDTH, break_on_hyphens=False)
    config_text = fill_template(override({}, sample.settings), description)
    files = sample.make_files() | {str(DEFAULT_FILE): config_text.encode()}
    # A folder of images counts as one target.
    targets = list(dict.fromkeys(Path(path).parts[0] for path in files))
    existing = [target for target in targets if os.path.lexists(target)]
    if existing:
        raise KnnlabError(
            f"This folder already has {format_list(existing)}, so nothing was written. Run "
            f"knnlab example {name.lower()} in an empty folder, or move what is in the way."
        )
    _write_all_or_nothing(files)
    shown_targets = [f"{target}/" if Path(target).is_dir() else target for target in targets]
    print(*description, sep="\n")
    print(f"\nWrote {format_list(shown_targets)}.\nNext: knnlab run")


def _write_all_or_nothing(files: dict[str, bytes]) -> None:
    """Create the files. After a failure, remove what was created, which would block a retry."""
    with ExitStack() as undo:
        for name, content in files.items():
            path = Path(name)
            for folder in reversed(path.parents):
                if not folder.is_dir():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            with path.open("xb") as file:
                undo.callback(path.unlink)
                file.write(content)
        undo.pop_all()
