"""The notes, which say what the chosen design means for the numbers."""

from knnlab.config.presets import FOR_REGRESSION, TUNED_BY_DEFAULT
from knnlab.report.comparison import Comparison
from knnlab.report.comparison_text import list_pairing_notes
from knnlab.report.race import describe_race
from knnlab.report.results import Results
from knnlab.report.sentences import fill, fill_plural, join_with_and, join_with_or
from knnlab.text.phrases import format_count, format_list, format_option, shorten


def list_notes(results: Results, ablation: Comparison | None = None) -> list[str]:
    """Return all of an experiment's notes."""
    notes = _note_tuning_at_fixed_k(results)
    notes += _note_subsampling(results, ablation) + _note_ineffective_keys(results)
    if ablation:
        notes += list_pairing_notes(ablation)
    notes += _note_optimistic_score(results) + _note_models(results) + _note_editing(results)
    return notes + describe_race(results) + _note_encoders(results, ablation)


def _note_encoders(results: Results, ablation: Comparison | None) -> list[str]:
    """Mention pretrained encoders to a study of text or images that has none."""
    is_varied = ablation is not None and "model.encoder" in ablation.keys
    if results.encodings or is_varied or results.schema.kind not in ("text", "pictures"):
        return []
    if results.is_text:
        template = (
            "A pretrained encoder often does better than terms, above all with few rows. {option} "
            "downloads one, and needs knnlab's extra encoders."
        )
    else:
        template = (
            "On photographs, a pretrained encoder does far better than pixels. {option} downloads "
            "one, and needs knnlab's extra encoders."
        )
    return [fill(template, option=format_option("model.encoder", "default"))]


def _note_tuning_at_fixed_k(results: Results) -> list[str]:
    """Say which keys keep their several default values, although the user fixed k.

    This goes by the values, so that the published config, which sets every key, has the same notes.
    """
    model = results.settings.model
    has_fixed_k = isinstance(model["k"], list) and len(model["k"]) == 1
    if not has_fixed_k or results.settings.preset != "textbook":
        return []
    keys = [key for key, values in TUNED_BY_DEFAULT.items() if model[key] == values]
    if not keys:
        return []
    note = fill(
        "k is fixed at {k}, but cross-validation still tuned {keys}. To prevent that, use "
        "{options}.",
        k=model["k"][0],
        keys=join_with_and([f"model.{key} ({join_with_or(model[key])})" for key in keys]),
        options=" ".join(format_option(f"model.{key}", model[key][0]) for key in keys),
    )
    return [note]


def _note_subsampling(results: Results, ablation: Comparison | None) -> list[str]:
    """Say what `split.label_noise` and `split.train_size` leave untouched."""
    varied_keys = ablation.keys if ablation else []
    subsampling = results.split_settings.subsampling
    keys = []
    if results.label_noise or "split.label_noise" in varied_keys:
        keys.append("split.label_noise")
    if (subsampling and subsampling.train_size) or "split.train_size" in varied_keys:
        keys.append("split.train_size")
    if not keys:
        return []
    notes = [
        fill_plural(
            "{keys} changes only the splits' training rows. The final model is fitted on all "
            "{rows}, with their true labels.",
            "{keys} change only the splits' training rows. The final model is fitted on all "
            "{rows}, with their true labels.",
            len(keys),
            keys=join_with_and(keys),
            rows=format_count(results.n_rows, "row"),
        )
    ]
    if results.label_noise and results.cv:
        notes.append(
            fill("Cross-validation sees only the noisy labels, and is scored against them.")
        )
    return notes


def _note_ineffective_keys(results: Results) -> list[str]:
    """Name the keys that overruled the preset, and those that did nothing."""
    settings = results.settings
    notes = []
    if settings.overruled:
        notes.append(
            fill_plural(
                "The config sets {keys}, which overrides the preset auto. Remove that key to use "
                "all of the preset.",
                "The config sets {keys}, which overrides the preset auto. Remove those keys to "
                "use all of the preset.",
                len(settings.overruled),
                keys=format_list(settings.overruled, 12),
            )
        )
    if settings.model["dimensions"] and results.tried["transform"] == ["none"]:
        notes.append(fill("model.dimensions did nothing, since there is no model.transform."))
    if not set(settings.model["temperature"]) <= set(results.tried["temperature"]):
        notes.append(fill("model.temperature did nothing, since model.weights has no softmax."))
    if (
        results.task == "regression"
        and "linear" not in results.tried["estimate"]
        and settings.model["ridge"] != FOR_REGRESSION["ridge"]
    ):
        notes.append(fill("model.ridge did nothing, since model.estimate has no linear."))
    if results.selection_settings.blend > 1 and results.grid.n_families == 1:
        notes.append(fill("select.blend did nothing, since only one distance was tried."))
    if settings.rivals and not results.test:
        notes.append(
            fill("The rivals were not fitted, since there are no test rows to compare them on.")
        )
    return notes


def _note_optimistic_score(results: Results) -> list[str]:
    if results.test or not results.cv:
        return []
    n_candidates = len(results.usable_candidates)
    if n_candidates > 1:
        template = (
            "The CV score is optimistic: the same rows were used to select among {n:,} "
            "candidates, and no test set checked it. {option} gives an independent estimate."
        )
    elif results.selection_settings.cutoff:
        template = (
            "The CV score is optimistic: the same rows were used to tune the cut-off, and no "
            "test set checked it. {option} gives an independent estimate."
        )
    else:
        return []
    return [fill(template, n=n_candidates, option=format_option("split.method", "kfold"))]


def _note_models(results: Results) -> list[str]:
    notes = []
    models = [results.final_model, *results.split_models]
    if any(member.vote.priors == "uniform" for model in models for member in model.members):
        notes.append(
            fill(
                "With priors: uniform, the probabilities treat all classes as equally frequent. "
                "They are not real-world rates."
            )
        )
    if not results.is_one_model:
        notes.append(
            fill(
                "Each split selected its own settings ({n_alike} of {n_splits} match the final "
                "model's), so the test score is that of the whole procedure.",
                n_alike=results.n_splits_like_final_model,
                n_splits=len(results.split_models),
            )
        )
    return notes


def _note_editing(results: Results) -> list[str]:
    if results.removed is None:
        return []
    if results.has_several_splits:
        template = (
            "Editing removed {n_removed:,} of {n_rows:,} training rows over all splits "
            "({by_class}). removed.csv lists them."
        )
    else:
        template = (
            "Editing removed {n_removed:,} of {n_rows:,} training rows ({by_class}). removed.csv "
            "lists them."
        )
    sizes = results.removed.class_sizes
    note = fill(
        template,
        n_removed=len(results.removed.labels),
        n_rows=results.n_training_rows,
        by_class=format_list(
            (f"{shorten(name, 30)}: {size:,}" for name, size in sizes.items()), 12
        ),
    )
    return [note]
