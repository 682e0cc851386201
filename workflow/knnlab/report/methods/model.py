"""The sentences on the final model and its preprocessing."""

from dataclasses import replace

from knnlab.io.words import has_unspaced
from knnlab.methods.candidates import Candidate, DistanceSpec
from knnlab.methods.editings import EDITINGS
from knnlab.methods.metrics import get_metric
from knnlab.methods.scalings import SCALINGS
from knnlab.methods.weightings import WEIGHTINGS
from knnlab.report.methods.transforms import describe_narrowing, describe_transform, keeps_distances
from knnlab.report.results import Results
from knnlab.report.sentences import fill, fill_plural, join_clauses, join_phrases, mark, translate
from knnlab.text.phrases import format_count

_TERM_NAMES = {
    "words": mark("words"),
    "word_pairs": mark("words and pairs of words"),
    "characters": mark("runs of characters"),
}
_ESTIMATE_PHRASES = {
    "mean": mark("for the neighbours' weighted mean"),
    "median": mark("for the neighbours' weighted median"),
    "linear": mark("for a plane fitted to the neighbours with a ridge of {ridge:g}"),
}
# By `model.distance_ties` and `model.vote_ties`. An ensemble or a cut-off does not use the latter.
_TIE_SENTENCES = {
    ("share", None): mark("Rows tied at the k-th distance shared the remaining votes."),
    ("share", "nearest"): mark(
        "Rows tied at the k-th distance shared the remaining votes, and a tied vote went to the "
        "class with the nearest neighbour."
    ),
    ("share", "smallest"): mark(
        "Rows tied at the k-th distance shared the remaining votes, and a tied vote went to the "
        "first label."
    ),
    ("first", None): mark("Rows tied at the k-th distance were taken in file order."),
    ("first", "nearest"): mark(
        "Rows tied at the k-th distance were taken in file order, and a tied vote went to the "
        "class with the nearest neighbour."
    ),
    ("first", "smallest"): mark(
        "Rows tied at the k-th distance were taken in file order, and a tied vote went to the "
        "first label."
    ),
}


def describe_model(results: Results) -> list[str]:
    """Return the final model's settings, its ties, its preprocessing, and the rows that it has."""
    model = results.final_model
    is_ensemble = len(model.weights) > 1
    if is_ensemble:
        settings = _describe_ensemble(results)
    else:
        member = _describe_member(results, model.first)
        settings = [fill("The final model used {settings}.", settings=member)]
    vote = model.first.vote
    has_one_winner = results.task == "classification" and not is_ensemble and model.cutoff is None
    vote_ties = vote.vote_ties if has_one_winner else None
    ties = fill(_TIE_SENTENCES[vote.distance_ties, vote_ties])
    return [*settings, *describe_narrowing(results), ties, *_describe_preprocessing(results)]


def _describe_ensemble(results: Results) -> list[str]:
    """Return each member's weight and settings, and whether some members are the same in effect."""
    weights = results.final_model.weights
    members = [
        fill("{weight:.0%} {settings}", weight=weight, settings=_describe_member(results, member))
        for member, weight in weights.items()
    ]
    sentences = [
        fill(
            "The final model averaged {n} ensemble members: {members}.",
            n=len(members),
            members=join_clauses(members),
        )
    ]
    n_distinct = _count_distinct_members(results)
    if n_distinct < len(members):
        sentences.append(
            fill_plural(
                "They amount to one model, since a transform that keeps every dimension changes "
                "no distance.",
                "They amount to {n} different models, since a transform that keeps every "
                "dimension changes no distance.",
                n_distinct,
            )
        )
    return sentences


def _count_distinct_members(results: Results) -> int:
    if not any(member.distance.learns_map for member in results.final_model.members):
        return len(results.final_model.weights)
    model = results.saved_model.fitted
    distinct = set()
    for member in model.members:
        candidate = member.candidate
        if keeps_distances(model, member):
            distance = replace(candidate.distance, transform="none", dimensions=None)
            candidate = replace(candidate, distance=distance)
        distinct.add(candidate)
    return len(distinct)


def _name_metric(distance: DistanceSpec) -> str:
    spec = distance.get_metric_spec(n_channels=0)
    if distance.metric == "minkowski":
        return fill("Minkowski (p = {p:g})", p=spec.p)
    return translate(get_metric(spec).description)


def _describe_member(results: Results, member: Candidate) -> str:
    """Return an ensemble member's settings, as a list of phrases."""
    distance = member.distance
    vote = member.vote
    phrases = [
        fill(
            "k = {k}, the {metric} distance and {votes}",
            k=member.k,
            metric=_name_metric(distance),
            votes=fill(WEIGHTINGS[vote.weights].description, temperature=f"{vote.temperature:g}"),
        )
    ]
    if distance.window == 1:
        phrases.append(fill("with no limit on the warping"))
    elif distance.window is not None:
        template = "with a warping window of {percent:g}% of the length"
        phrases.append(fill(template, percent=100 * distance.window))
    if vote.estimate:
        phrases.append(fill(_ESTIMATE_PHRASES[vote.estimate], ridge=vote.ridge))
    if len({each.distance.normalization for each in results.final_model.members}) > 1:
        if distance.terms:
            phrases.append(fill("on {terms}", terms=translate(_TERM_NAMES[distance.terms])))
        else:
            scaled = translate(SCALINGS[distance.scaling].description)
            phrases.append(fill("on numbers that were {scaled}", scaled=scaled))
    if distance.transform != "none":
        phrases.append(describe_transform(results, distance))
    if distance.editing != "none":
        rule = fill(EDITINGS[distance.editing].description, k=distance.editing_k)
        phrases.append(fill("on training rows edited by {rule}", rule=rule))
    if vote.priors == "uniform":
        phrases.append(fill("with each class's votes divided by its number of training rows"))
    if vote.max_distance is not None:
        template = "ignoring neighbours beyond a distance of {limit:g}, except the nearest"
        phrases.append(fill(template, limit=vote.max_distance))
    return join_phrases(phrases)


def _describe_preprocessing(results: Results) -> list[str]:
    distances = [member.distance for member in results.final_model.members]
    types = results.schema.column_types
    sentences = []
    if distances[0].is_encoded:
        sentences += _describe_encoder(results, distances)
    elif results.is_text:
        sentences.append(_describe_terms(distances, results.schema.terms))
    elif types.is_numeric.any() and not types.holds_distances:
        if results.schema.picture:
            template = "Pixels were {scaled}."
        elif types.n_channels > 1:
            template = "The channels were {scaled}."
        elif types.n_channels:
            template = "The series were {scaled}."
        else:
            template = "Numeric features were {scaled}."
        sentences.append(fill(template, scaled=_name_scaling(distances)))

    sentences += _describe_metrics(distances, types.n_channels)
    features = results.description.features
    if any(feature.missing for feature in features if feature.kind != "category"):
        sentences.append(fill("Missing numbers were replaced by the training rows' median."))
    if types.is_categorical.any():
        if results.learnt_distance or distances[0].metric in ("mahalanobis", "jaccard"):
            template = "Each value of a category, missing included, became a column of its own."
        else:
            template = "Categories were compared as equal or different, with missing as a category."
        sentences.append(fill(template))

    is_fitted = any(
        distance.terms
        or SCALINGS[distance.scaling].is_learnt
        or distance.learns_map
        or distance.metric == "mahalanobis"
        for distance in distances
    )
    if is_fitted and (results.cv or results.test):
        sentences.append(
            fill("All preprocessing was learnt from the training rows of each split and fold only.")
        )
    return sentences


def _name_scaling(distances: list[DistanceSpec]) -> str:
    if len({distance.scaling for distance in distances}) > 1:
        return fill("scaled as given for each member")
    return translate(SCALINGS[distances[0].scaling].description)


def _describe_encoder(results: Results, distances: list[DistanceSpec]) -> list[str]:
    encoding = results.encodings[distances[0].encoder]
    identity = encoding.identity
    if identity.revision:
        version = fill("revision {commit}", commit=identity.revision[:12])
    else:
        version = fill("SHA-256 {digest}", digest=identity.weights_sha256[:12])
    if results.is_text:
        template = (
            "Each document became a unit vector of {n:,} numbers by the pretrained encoder {name} "
            "({version}), which was not trained further."
        )
    else:
        template = (
            "Each image, taken at its full size, became a unit vector of {n:,} numbers by the "
            "pretrained encoder {name} ({version}), which was not trained further."
        )
    sentences = [fill(template, n=encoding.n_dimensions, name=identity.name, version=version)]
    if encoding.n_cut:
        template = "It read only the first {n:,} tokens of {documents}."
        documents = format_count(encoding.n_cut, "longer document")
        sentences.append(fill(template, n=encoding.most_tokens, documents=documents))
    return [*sentences, fill("The vectors were {scaled}.", scaled=_name_scaling(distances))]


def _describe_metrics(distances: list[DistanceSpec], n_channels: int) -> list[str]:
    """Return what a reader needs to know of the metrics, beyond their names."""
    metrics = {distance.metric for distance in distances}
    sentences = []
    if "mahalanobis" in metrics:
        sentences.append(
            fill("The covariance was the training rows', with a pseudo-inverse if it was singular.")
        )
    if "dtw" in metrics and n_channels > 1:
        sentences.append(
            fill("The channels were warped together, at a cost of squared differences.")
        )
    elif "dtw" in metrics:
        sentences.append(fill("The cost of warping was the sum of squared differences."))
    return sentences


def _describe_terms(distances: list[DistanceSpec], vocabulary: list[str]) -> str:
    if has_unspaced("".join(vocabulary)):
        template = (
            "Documents were split into {terms} (scripts without spaces into characters and short "
            "runs of them), weighted by TF-IDF with logarithmic counts, and given unit length."
        )
    else:
        template = (
            "Documents were split into {terms}, weighted by TF-IDF with logarithmic counts, and "
            "given unit length."
        )
    if len({distance.terms for distance in distances}) > 1:
        return fill(template, terms=fill("each member's kind of terms"))
    return fill(template, terms=translate(_TERM_NAMES[distances[0].normalization]))
