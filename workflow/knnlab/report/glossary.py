"""A line that explains each technical term, for the sections of the page that use it."""

from knnlab.report.results import Results
from knnlab.report.sentences import fill


def define_terms(*terms: str) -> list[str]:
    """Return each term's definition once. A score that an extension added has none."""
    definitions = list_definitions()
    return [definitions[term] for term in dict.fromkeys(terms) if term in definitions]


def list_answer_terms(results: Results) -> list[str]:
    """Return the terms of the answer, and of the final model's settings below it."""
    model = results.final_model
    terms = [results.score_name]
    if results.test:
        terms += [results.verdict_score.name, "test_rows", "interval"]
    elif results.cv:
        terms += ["cv", "standard_error"]
    if results.has_several_splits:
        terms.append("split")
    if results.test and results.is_about_positives:
        terms += ["precision", "base_rate"]
    terms += ["k", "weights", "scaling", "metric"]
    for member in model.members:
        settings = member.to_keys()
        for key in ("transform", "editing", "priors", "terms", "window", "estimate"):
            if settings.get(key) not in (None, "none", "data"):
                terms.append(key)
    if len(model.weights) > 1:
        terms.append("ensemble")
    if model.cutoff is not None:
        terms.append("cutoff")
    return terms


def list_definitions() -> dict[str, str]:
    """Return the sentence for each term. A score or a `model` key is listed under its own name."""
    return {
        "accuracy": fill("Accuracy is the share of the rows that are predicted correctly."),
        "balanced_accuracy": fill(
            "Balanced accuracy is the mean, over the classes, of the share of a class's rows that "
            "are predicted correctly."
        ),
        "macro_f1": fill("Macro F1 is the mean of the F1 scores of all classes or labels."),
        "sensitivity": fill(
            "Sensitivity, also called recall or the true positive rate, is the share of the "
            "positive rows that are found."
        ),
        "specificity": fill(
            "Specificity is the share of the negative rows that are predicted negative, and the "
            "false positive rate is the rest."
        ),
        "precision": fill(
            "Precision is the share of the rows predicted to be of a class that really are."
        ),
        "recall": fill("Recall is the share of a class's rows that are predicted to be of it."),
        "npv": fill(
            "The negative predictive value is the share of the rows predicted negative that "
            "really are."
        ),
        "f1": fill(
            "F1 is the harmonic mean of precision and recall, which is high only if both are."
        ),
        "mcc": fill(
            "The Matthews correlation is 1 for perfect predictions, and 0 for those no better "
            "than chance."
        ),
        "cost": fill(
            "The cost per row is the summed cost of all mistakes, divided by the number of rows."
        ),
        "roc_auc": fill(
            "ROC AUC is the chance that a positive row gets a higher probability than a negative "
            "one; guessing gives 0.5."
        ),
        "average_precision": fill(
            "Average precision is the mean precision as the cut-off passes each positive row; "
            "guessing gives the positives' share of the rows."
        ),
        "brier": fill(
            "The Brier score is the mean squared error of the probabilities, so lower is better."
        ),
        "log_loss": fill(
            "Log loss is the mean of minus the logarithm of the true class's probability, so "
            "lower is better."
        ),
        "rmse": fill(
            "RMSE is the root of the mean squared error, in the label's units, so lower is better."
        ),
        "mae": fill(
            "The mean absolute error is how far a prediction is from the true value on average."
        ),
        "r2": fill("R² is the share of the label's variance that the predictions explain."),
        "hamming_loss": fill(
            "The Hamming loss is the share of all pairs of a row and a label that are decided "
            "wrongly."
        ),
        "micro_f1": fill(
            "Micro F1 is the harmonic mean of precision and recall over all pairs of a row and a "
            "label."
        ),
        "subset_accuracy": fill(
            "Subset accuracy is the share of the rows whose labels are all right."
        ),
        "label_ranking_average_precision": fill(
            "Label ranking average precision is 1 if each row's true labels have its highest "
            "probabilities."
        ),
        "top_5_accuracy": fill(
            "Top-5 accuracy is the share of the rows whose true class is among the five with the "
            "most votes."
        ),
        "k": fill(
            "A row is predicted from the k training rows that are nearest to it, which are its "
            "neighbours."
        ),
        "weights": fill(
            "The weights say how much each neighbour counts: all the same (uniform), or the "
            "nearer the more."
        ),
        "scaling": fill(
            "Scaling puts the features on a common scale before distances are measured; zscore "
            "gives each a mean of 0 and an SD of 1."
        ),
        "metric": fill(
            "The metric is the formula for the distance between two rows; euclidean is the "
            "straight line."
        ),
        "transform": fill(
            "A transform maps the rows to new coordinates, its dimensions, before distances are "
            "measured."
        ),
        "editing": fill("Editing removes training rows that mislead or are not needed."),
        "priors": fill(
            "Uniform priors divide each class's votes by its size, so that a rare class can win."
        ),
        "terms": fill(
            "Terms are the words, or runs of characters, that are counted in each document."
        ),
        "window": fill(
            "Dynamic time warping (dtw) stretches two series to match, by at most the window's "
            "share of their length."
        ),
        "estimate": fill(
            "The estimate says whether the prediction is the neighbours' mean, their median, or a "
            "plane fitted to them (linear)."
        ),
        "ensemble": fill(
            "An ensemble averages the predictions of several models, which are its members."
        ),
        "cutoff": fill("The cut-off is the probability from which a class or label is predicted."),
        "base_rate": fill("The base rate is the share of all rows that are positive."),
        "test_rows": fill(
            "Test rows are set aside, and take no part in fitting or choosing the model that "
            "predicts them."
        ),
        "split": fill("A split is one division of the rows into training rows and test rows."),
        "interval": fill(
            "A 95% interval is the range of true values that the test rows are compatible with."
        ),
        "cv": fill(
            "Cross-validation (CV) divides the training rows into folds, and predicts each fold "
            "from the others."
        ),
        "candidate": fill("A candidate is one combination of the settings that were tried."),
        "standard_error": fill(
            "The standard error says how much a score would vary by chance with other rows."
        ),
        "out_of_fold": fill(
            "A row's out-of-fold neighbours are those that cross-validation found for it, in the "
            "other folds."
        ),
        "ablation": fill(
            "An ablation repeats the experiment as configured, which is the base, with some "
            "settings changed in each variant."
        ),
        "p_value": fill(
            "The p-value is the chance of so large a difference if there were really none; under "
            "0.05, the difference is called significant."
        ),
        "holm": fill("Holm's correction raises the p-values to allow for the number of tests."),
        "mean_rank": fill(
            "A variant's rank is 1 on a data set where it scores best, and its mean rank is the "
            "mean over the data sets."
        ),
        "mean_gain": fill(
            "The mean gain is how much better than the base a variant scores on average; for "
            "errors with units, it is a percentage of the base's error."
        ),
        "wilcoxon": fill(
            "Wilcoxon's signed-rank test asks whether a variant's gains over the data sets "
            "outweigh its losses."
        ),
        "critical_difference": fill(
            "The critical difference is the least gap between two mean ranks that is significant."
        ),
        "residual": fill(
            "A residual is the difference between a row's actual value and its prediction."
        ),
        "sd": fill(
            "The standard deviation (SD) says how far values typically lie from their mean."
        ),
    }
