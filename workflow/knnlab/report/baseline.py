"""The baseline that a test score is judged against."""

from knnlab.methods.scores import SCORES
from knnlab.methods.tasks import LearningTask
from knnlab.records.evaluation import ScoreEstimate
from knnlab.report.sentences import fill


def is_better_than_baseline(estimate: ScoreEstimate) -> bool:
    """Return whether the whole of a score's interval is better than the baseline's score."""
    assert estimate.interval
    assert estimate.baseline is not None
    sign = SCORES[estimate.name].sign
    return all(sign * (end - estimate.baseline) > 0 for end in estimate.interval)


def describe_baseline(score_name: str, task: LearningTask) -> str:
    """Return a phrase for what the baseline of that score does."""
    if task == "regression":
        return fill("always predicting the training rows' mean")
    if SCORES[score_name].needs_probabilities:
        return fill("giving every row the same probabilities")
    if task == "multilabel":
        return fill("giving every row the same labels, chosen to score best")
    return fill("always predicting the most frequent class")
