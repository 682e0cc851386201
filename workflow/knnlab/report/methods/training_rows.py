"""The sentences on the rows that editing removed, and on those that the final model has."""

from knnlab.methods.editings import EDITINGS
from knnlab.report.results import Results
from knnlab.report.sentences import fill, join_with_and


def describe_editing(results: Results) -> list[str]:
    """Return how many of the splits' training rows were removed, and by which rules."""
    if results.removed is None or not len(results.removed.labels):
        return []
    distances = [model.first.distance for model in results.split_models]
    rules = dict.fromkeys(
        fill(EDITINGS[distance.editing].description, k=distance.editing_k)
        for distance in distances
        if distance.editing != "none"
    )
    fields = {
        "rules": join_with_and(list(rules)),
        "n_removed": len(results.removed.labels),
        "n_rows": results.n_training_rows,
    }
    if results.has_several_splits:
        sentence = fill(
            "Editing by {rules} removed {n_removed:,} of the {n_rows:,} training rows of all "
            "splits, and no validation or test row.",
            **fields,
        )
    else:
        sentence = fill(
            "Editing by {rules} removed {n_removed:,} of the {n_rows:,} training rows, and no "
            "validation or test row.",
            **fields,
        )
    return [sentence]


def describe_refit(results: Results) -> list[str]:
    """Return which rows the saved model was fitted to, and how many of them it kept."""
    n_rows = results.n_rows
    if results.rows.from_test_file.any():
        refit = fill(
            "The final model was fitted to all {n:,} rows of the training file, and to none of "
            "the test file.",
            n=n_rows,
        )
    elif results.test:
        refit = fill(
            "After testing, the final model was refitted on all {n:,} rows, the test rows "
            "included.",
            n=n_rows,
        )
    else:
        refit = fill("The final model was fitted to all {n:,} rows.", n=n_rows)
    sentences = [refit]
    if results.label_noise:
        sentences.append(fill("It was given the true labels."))
    if any(member.distance.editing != "none" for member in results.final_model.members):
        n_kept = len(results.saved_model.row_numbers)
        sentences.append(fill("Editing kept {n:,} of those rows.", n=n_kept))
    return sentences
