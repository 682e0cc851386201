"""The titles of findings on the page. The terminal and the summary give their codes."""

from collections.abc import Callable

from knnlab.finding import Finding
from knnlab.report.sentences import fill

NameFinding = Callable[[Finding], str]


def get_code(finding: Finding) -> str:
    """Return the code by which the manual lists a finding."""
    return finding.code


def get_title(finding: Finding) -> str:
    """Return a finding's title, or its code if it has none."""
    return list_titles().get(finding.code, finding.code)


def list_titles() -> dict[str, str]:
    """Return the title of each finding, by its code."""
    return {
        "bounds": fill("Bounds read as numbers"),
        "constant_feature": fill("Constant features"),
        "cut_documents": fill("Documents cut short"),
        "dimensions_dropped": fill("Dimensions not tried"),
        "duplicate_rows": fill("Duplicate rows"),
        "empty_column": fill("Empty columns"),
        "empty_labels": fill("Rows with no label listed"),
        "few_positives": fill("Few positive test rows"),
        "few_rows_for_coverage": fill("Too few rows for the coverage"),
        "file_layout": fill("How the file was read"),
        "filled_gaps": fill("Gaps filled in"),
        "grouped_rows": fill("Rows kept together"),
        "imbalance": fill("Imbalanced classes"),
        "jaccard_counts": fill("Counts read as 0 or 1"),
        "joined_labels": fill("Classes that join several labels"),
        "k_at_edge": fill("The largest k was selected"),
        "k_dropped": fill("Values of k not tried"),
        "leaky_feature": fill("A feature may leak the label"),
        "left_out": fill("Columns left out"),
        "many_ties": fill("Many ties"),
        "merged_values": fill("Spellings merged"),
        "missing_font": fill("Missing font"),
        "missing_values": fill("Missing values"),
        "nearly_one_label": fill("Nearly always one label"),
        "no_better_than_baseline": fill("Not significantly better than the baseline"),
        "no_interval": fill("No interval"),
        "no_known_term": fill("Documents without a known term"),
        "numbers_as_categories": fill("Numbers treated as categories"),
        "numbers_as_classes": fill("Numbers treated as classes"),
        "possible_identifier": fill("A feature may be an identifier"),
        "repeated_identifier": fill("Repeated identifiers"),
        "scaled_cosine": fill("Angles changed by scaling"),
        "serial_rows": fill("Consecutive rows are alike"),
        "singular_covariance": fill("Singular covariance"),
        "small_class": fill("Small classes"),
        "small_test_set": fill("Small test set"),
        "time_order": fill("Rows in time order"),
        "unfamiliar_rows": fill("New rows unlike the training rows"),
        "unlabelled_rows": fill("Rows without a label"),
        "unscaled_features": fill("Unscaled features"),
        "unseen_category": fill("Categories not seen in training"),
        "unseen_class": fill("Classes not seen in training"),
        "unused_parameter": fill("A setting had no effect"),
        "unused_separator": fill("The label separator had no effect"),
    }
