"""A methods paragraph that can be pasted into a paper. It says what the run did."""

from knnlab.report import uncertainty
from knnlab.report.ablation_outcome import describe_outcome
from knnlab.report.comparison import Comparison
from knnlab.report.methods import comparisons, design, model, scoring, training_rows, tuning
from knnlab.report.race import describe_race
from knnlab.report.results import Results
from knnlab.report.sentences import join_sentences


def compose_methods(results: Results, ablation: Comparison | None) -> str:
    """Return the paragraph for one data set."""
    sentences = [
        *design.describe_data(results),
        design.describe_splits(results),
        *design.describe_strata(results),
        *design.describe_order(results),
        *design.describe_grouping(results),
        *design.describe_subsampling(results),
        *describe_race(results),
        *tuning.describe_tuning(results),
        *model.describe_model(results),
        *training_rows.describe_editing(results),
        *tuning.describe_cutoff(results),
        *scoring.describe_score(results),
        *uncertainty.describe_methods(results),
        *training_rows.describe_refit(results),
        *comparisons.describe_rivals(results),
    ]
    if ablation:
        sentences += comparisons.describe_ablation(ablation)
        sentences += describe_outcome(ablation)
    return join_sentences(sentences)
