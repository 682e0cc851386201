"""The sentences on the data, and on how it was split."""

from knnlab import __version__
from knnlab.config.gap import format_gap
from knnlab.report.descriptions import describe_features, name_label
from knnlab.report.formatting import format_number
from knnlab.report.periods import name_time
from knnlab.report.results import Results
from knnlab.report.sentences import fill, fill_plural, mark, translate
from knnlab.text.phrases import format_count, format_list, shorten

# By `split.method`, and by whether it was repeated.
_SPLIT_SENTENCES = {
    ("test_path", False): mark("A separate set of {rows} was the test set."),
    ("stratified", False): mark(
        "A stratified random sample of {rows} ({share:.0%}) was held out for testing (seed {seed})."
    ),
    ("stratified", True): mark(
        "A stratified random sample of {rows} ({share:.0%}) was held out for testing, {n_repeats} "
        "times (seed {seed})."
    ),
    ("kfold", False): mark(
        "Performance was estimated by an outer stratified {n_folds}-fold cross-validation "
        "(seed {seed})."
    ),
    ("kfold", True): mark(
        "Performance was estimated by an outer stratified {n_folds}-fold cross-validation, "
        "{n_repeats} times (seed {seed})."
    ),
    ("first", False): mark("The first {rows} ({share:.0%}) made the test set."),
    ("last", False): mark("The last {rows} ({share:.0%}) made the test set."),
    ("none", False): mark("No rows were held out for testing."),
}
_SPLIT_SENTENCES_IN_TIME = {
    **dict.fromkeys(
        ("stratified", "last"), mark("The latest {rows} ({share:.0%}) made the test set.")
    ),
    "kfold": mark("Performance was estimated on {n_folds} successive periods."),
}
_UNSHUFFLED_SPLIT_SENTENCES = {
    "stratified": mark(
        "A set of {rows} ({share:.0%}) was held out for testing, in contiguous runs."
    ),
    "kfold": mark("Performance was estimated by an outer cross-validation with contiguous folds."),
}


def describe_data(results: Results) -> list[str]:
    """Return what was predicted from what, how any data was generated, and what was left out."""
    schema = results.schema
    if schema.kind != "table" or schema.picture:
        template = (
            "We predicted {label} from {features}, in {rows} by exact k-nearest "
            "neighbours, using knnlab {version}."
        )
    else:
        template = (
            "We predicted {label} from {features} in {rows} by exact k-nearest "
            "neighbours, using knnlab {version}."
        )
    task = fill(
        template,
        label=_describe_label(results),
        features=_name_features(results),
        rows=format_count(results.n_rows, "row"),
        version=__version__,
    )
    return [task, *_describe_generator(results), *_describe_unused_columns(results)]


def _describe_label(results: Results) -> str:
    label = name_label(results)
    if results.task == "regression":
        return fill("{label} (a number)", label=label)
    if results.task == "classification":
        classes = format_count(len(results.classes), "class")
        return fill("{name} ({detail})", name=label, detail=classes)
    if results.schema.one_hot:
        return fill("{labels}, of which a row may have any number,", labels=label)
    return fill("{label} (any number of {n:,} labels)", label=label, n=len(results.classes))


def _name_features(results: Results) -> str | None:
    if results.is_text:
        return fill("the text of {columns}", columns=format_list(results.schema.names))
    if results.final_model.first.distance.is_encoded:
        return fill("images")
    if results.schema.picture or results.schema.kind != "table":
        return describe_features(results)
    return format_count(len(results.schema.features), "feature")


def _describe_generator(results: Results) -> list[str]:
    keys = results.ingest_settings.sources.generate
    if keys is None:
        return []
    if results.task == "regression":
        template = (
            "The data was generated: a sine wave along the first feature, a slope along any "
            "second, and noise with a standard deviation of {noise:g} (seed {seed})."
        )
    elif results.task == "multilabel":
        template = (
            "The data was generated: uniform points, with a label for each centre that is near "
            "them, at a noise of {noise:g} (seed {seed})."
        )
    elif keys["label_noise"]:
        template = (
            "The data was generated: a Gaussian cluster for each class, with a standard deviation "
            "of {noise:g}, and {percent:g}% of the labels changed at random (seed {seed})."
        )
    else:
        template = (
            "The data was generated: a Gaussian cluster for each class, with a standard deviation "
            "of {noise:g} (seed {seed})."
        )
    return [
        fill(template, noise=keys["noise"], percent=100 * keys["label_noise"], seed=keys["seed"])
    ]


def _describe_unused_columns(results: Results) -> list[str]:
    schema = results.schema
    used = {*schema.names, *schema.label_columns, schema.group, results.order.time}
    if schema.labels_apart and schema.kind in ("text", "pictures"):
        used.add("file")  # The reader of a folder adds this column, and the user never saw it.
    unused = [
        fill("{name} ({detail})", name=name, detail=translate(schema.left_out[name]))
        if name in schema.left_out
        else name
        for name in schema.columns
        if name not in used
    ]
    if not unused:
        return []
    sentence = fill_plural(
        "We left out the column {columns}.",
        "We left out the columns {columns}.",
        len(unused),
        columns=format_list(unused, 12, 80),
    )
    return [sentence]


def _format_row_range(sizes: list[int]) -> str:
    """Return a phrase such as "30 rows" or "29 to 30 rows"."""
    most = format_count(max(sizes), "row")
    if min(sizes) == max(sizes):
        return most
    return fill("{fewest:,} to {most}", fewest=min(sizes), most=most)


def describe_splits(results: Results) -> str:
    """Return how the test rows were chosen."""
    settings = results.split_settings
    test_sizes = [len(split.test) for split in results.splits]
    template = _SPLIT_SENTENCES[settings.method, settings.repeats > 1]
    if results.order.time:
        template = _SPLIT_SENTENCES_IN_TIME.get(settings.method, template)
    elif not settings.shuffle:
        template = _UNSHUFFLED_SPLIT_SENTENCES.get(settings.method, template)
    return fill(
        template,
        rows=_format_row_range(test_sizes),
        share=sum(test_sizes) / len(test_sizes) / len(results.rows.labels),
        n_folds=settings.folds,
        n_repeats=settings.repeats,
        seed=settings.seed,
    )


def describe_strata(results: Results) -> list[str]:
    """Return what the random splits and folds were stratified on, unless that is the class."""
    if results.order.time or not results.split_settings.shuffle:
        return []
    has_random_folds = isinstance(results.settings.cv_folds, int)
    if not (has_random_folds or results.split_settings.method in ("stratified", "kfold")):
        return []
    if results.task == "regression":
        return [fill("The strata were quantiles of the label.")]
    if results.task == "multilabel":
        return [fill("A row's stratum was its rarest label.")]
    return []


def describe_order(results: Results) -> list[str]:
    """Return which time the splits kept, or the score of serial rows in contiguous blocks."""
    blocked = results.blocked_score
    if blocked and blocked.value is not None:
        template = (
            "Consecutive rows were alike, and with contiguous splits and folds in place of "
            "shuffled ones the {score} was {value}."
        )
        value = format_number(blocked.name, blocked.value)
        return [fill(template, score=results.describe_score(blocked.name), value=value)]
    if not results.order.time:
        return []
    gap = results.split_settings.gap
    if gap.rows or gap.days:
        template = (
            "All splits and folds kept {order}, with a gap of {gap} after each training period."
        )
    else:
        template = "All splits and folds kept {order}."
    return [fill(template, order=name_time(results), gap=format_gap(gap))]


def describe_grouping(results: Results) -> list[str]:
    """Return which rows were kept together, and where."""
    grouping = results.grouping
    if grouping is None or (results.order.time and grouping.automatic):
        return []
    method = results.split_settings.method
    # Detected groups do not change a test set that the user fixed.
    is_split_grouped = method in ("stratified", "kfold") or (
        method in ("first", "last") and not grouping.automatic
    )
    if is_split_grouped and results.cv:
        template = (
            "Rows with {shared} were kept on one side of every split and cross-validation fold."
        )
    elif is_split_grouped:
        template = "Rows with {shared} were kept on one side of every split."
    elif results.cv:
        template = "Rows with {shared} were kept on one side of every cross-validation fold."
    else:
        return []
    if grouping.column:
        shared = fill("the same {column}", column=shorten(grouping.column))
    else:
        shared = fill("identical features")
    return [fill(template, shared=shared)]


def describe_subsampling(results: Results) -> list[str]:
    """Return what `split.train_size` and `split.label_noise` did to the training rows."""
    subsampling = results.split_settings.subsampling
    if subsampling is None:
        return []
    sentences = []
    if subsampling.train_size not in (None, 1):
        rows = _format_row_range([len(split.train) for split in results.splits])
        sentences.append(
            fill("Each split was trained on its latest {rows}.", rows=rows)
            if results.order.time
            else fill("Each split was trained on a stratified random sample of {rows}.", rows=rows)
        )
    if subsampling.label_noise:
        sentences.append(
            fill(
                "A random {percent:g}% of each split's training rows were given another class's "
                "label; test labels were left true.",
                percent=100 * subsampling.label_noise,
            )
        )
    return sentences
