"""The explorer's words. Its script has none of its own, and fills in the fields in braces."""

from knnlab.report.explorer.cases import CaseList
from knnlab.report.explorer.rows import MOST_CHANNELS, MOST_CHARACTERS, MOST_FEATURES
from knnlab.report.results import Results
from knnlab.report.sentences import fill, translate


def get_words(results: Results) -> dict[str, str]:
    """Return each label and sentence, by the name that explorer.js knows it by."""
    words = {
        "rows": translate("Rows"),
        "test": translate("Test rows"),
        "suspects": translate("Labels to check"),
        "new": translate("New rows"),
        "search": translate("Search"),
        "class": translate("Class"),
        "show": translate("Show"),
        "all": translate("All"),
        "mistakes": translate("Mistakes"),
        "correct": translate("Correct predictions"),
        "cell": translate("Cell of the confusion matrix"),
        "cellOption": translate("{actual}, predicted {predicted} ({n})"),
        "row": translate("Row"),
        "split": translate("Split"),
        "actual": translate("Actual"),
        "predicted": translate("Predicted"),
        "suggested": translate("Suggested"),
        "label": translate("Label"),
        "measure": translate("Vote share"),
        "share": translate("Vote share"),
        "novelty": translate("Novelty"),
        "distance": translate("Distance"),
        "thisRow": translate("This row"),
        "more": translate("{n} more"),
        "rejected": translate("rejected"),
        "range": translate("Rows {first} to {last} of {n}."),
        "noMatch": translate("No row matches."),
        "previous": translate("Previous"),
        "next": translate("Next"),
        "close": translate("Close"),
        "open": translate("Open row {row}"),
        "testTitle": translate("Row {row} is {actual}, and was predicted {predicted}."),
        "suspectsTitle": translate(
            "Row {row} is labelled {actual}. Its neighbours say {predicted}."
        ),
        "newTitle": translate("New row {row} is predicted {predicted}."),
        "testNote": translate("These neighbours voted in the model that was scored."),
        "suspectsNote": translate(
            "These are its nearest rows in other folds, with one vote each, under the final "
            "model's first distance."
        ),
        "newNote": translate("These neighbours voted in the final model."),
        "rejectedNote": translate("The row is so unfamiliar that this prediction is withheld."),
        "totals": translate("The votes add up to: {totals}."),
        "valuesNote": translate(
            "A marked value differs from this row's by over one standard deviation, or is another "
            "category."
        ),
        "seriesNote": translate("Each neighbour is drawn in blue, over this row in orange."),
        "separator": translate(", "),
        "k": translate("k = {k}"),
        "selectedK": translate("k = {k} (selected)"),
        "regions": translate("The decision regions at k = {k}"),
        "axes": translate("Across: {x}, from {xLow} to {xHigh}. Up: {y}, from {yLow} to {yHigh}."),
    }
    if results.task == "regression":
        words |= {"measure": translate("Error"), "share": translate("Weight")}
    elif results.task == "multilabel":
        words["measure"] = translate("Wrong labels")
        words["testTitle"] = translate("Row {row} has {actual}, and was predicted {predicted}.")
    return words


def describe_left_out(
    results: Results, all_lists: list[CaseList], shown_lists: list[CaseList]
) -> list[str]:
    """Return a sentence for each thing that the page has no room for."""
    sentences = []
    for whole, shown in zip(all_lists, shown_lists, strict=True):
        if len(shown.rows) == whole.n_all:
            continue
        if shown.name == "suspects":
            template = "There is room for the first {n:,} of the {n_all:,} labels to check."
        elif shown.name == "new":
            template = "There is room for the first {n:,} of the {n_all:,} new rows."
        elif results.task == "regression":
            template = "There is room for the {n:,} largest errors of the {n_all:,} predictions."
        else:
            template = (
                "There is room for {n:,} of the {n_all:,} test predictions. Mistakes of every kind "
                "come first, and {n_wrong:,} of the {n_all_wrong:,} are here."
            )
        n_all_wrong = len(results.predictions.mistakes) if results.test else 0
        counts = {"n": len(shown.rows), "n_all": whole.n_all, "n_wrong": int(shown.is_wrong.sum())}
        sentences.append(fill(template, n_all_wrong=n_all_wrong, **counts))

    schema = results.schema
    if schema.kind == "text":
        template = "A document is shown up to its first {n:,} characters."
        sentences.append(fill(template, n=MOST_CHARACTERS))
    elif schema.n_channels > MOST_CHANNELS:
        sentences.append(fill("The first {n} channels are drawn.", n=MOST_CHANNELS))
    elif schema.kind == "table" and schema.is_sparse:
        sentences.append(fill("The values of sparse rows are not shown."))
    elif schema.kind == "table" and not schema.picture and len(schema.features) > MOST_FEATURES:
        sentences.append(fill("The first {n} features are shown.", n=MOST_FEATURES))
    return sentences
