"""The table of the workflow's steps, each of which is a Snakemake rule of the same name.

The rules' inputs, the progress display and the dry run all come from this table. A new step needs a
row here, a rule in `workflow/rules/`, a module in `pipeline/steps/`, and tasks in `pipeline/plan/`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from knnlab.methods.encoders import list_pretrained

if TYPE_CHECKING:  # Every job loads this module, and the config's modules are slow to import.
    from knnlab.config.schema import Config


def _always(config: Config) -> bool:
    return True


def _has_new_rows(config: Config) -> bool:
    return bool(config.predict.path)


def _has_cv(config: Config) -> bool:
    return config.cv.folds != "none"


def _has_test_rows(config: Config) -> bool:
    return bool(config.data.test_path) or config.split.method != "none"


def _has_rivals(config: Config) -> bool:
    return bool(config.rivals) and _has_test_rows(config)


def _has_comparison(config: Config) -> bool:
    return bool(config.ablation or config.datasets or config.rivals)


def _has_encoder(config: Config) -> bool:
    return bool(list_pretrained(config.model.encoder))


def _may_race(config: Config) -> bool:
    is_set = config.model.preset == "auto" if config.select.race is None else config.select.race
    return is_set and _has_cv(config)


def _tries(model_key: str) -> Callable[[Config], bool]:
    """Return a test of whether a config, or its preset, gives a `model` key more than `none`."""

    def is_tried(config: Config) -> bool:
        from knnlab.config.resolve import resolve

        return bool(resolve(config).model[model_key] != ["none"])

    return is_tried


@dataclass(frozen=True)
class Step:
    """One step of the workflow.

    Attributes
    ----------
    name : str
        The name of the step's rule, and the `rule` of its tasks.
    description : str
        What the step does, as the progress display words it.
    follows : tuple of str
        The steps whose artifacts it reads.
    is_used : callable
        Whether the config of the study, or of one of its experiments, calls for the step.
    joined_by : str or None
        For a step that has one job for each shard of a search, the step that joins the shards.
    """

    name: str
    description: str
    follows: tuple[str, ...] = ()
    is_used: Callable[[Config], bool] = _always
    joined_by: str | None = None


_CV_SEARCH_INPUTS = ("ingest", "folds", "normalize", "transform", "edit")
_TEST_SEARCH_INPUTS = ("ingest", "split", "normalize", "transform", "edit", "select")
# The tasks of all later steps are certain only once these have run.
STEPS_BEFORE_SIZES = ("ingest", "new_rows", "split", "folds", "encode", "race")

_COMPUTING_STEPS = (
    Step("ingest", "read the data"),
    Step("new_rows", "read the new rows", ("ingest",), _has_new_rows),
    Step("split", "set test rows aside", ("ingest",)),
    Step("folds", "assign the training rows to folds", ("ingest", "split"), _has_cv),
    # It follows the quick steps, so that an error in them wastes no encoding.
    Step(
        "encode",
        "encode the documents or images",
        ("ingest", "new_rows", "split", "folds"),
        _has_encoder,
    ),
    Step(
        "race",
        "try each distance on one fold",
        ("ingest", "new_rows", "folds", "encode"),
        _may_race,
    ),
    Step("sizes", "plan the rest from the sizes of the splits", STEPS_BEFORE_SIZES),
    Step("normalize", "fit each split's scaling", ("ingest", "split", "folds", "encode")),
    Step("transform", "learn each split's distance", ("ingest", "normalize"), _tries("transform")),
    Step("edit", "edit the training rows", ("ingest", "normalize", "transform"), _tries("editing")),
    Step("shard", "search, a shard at a time", _CV_SEARCH_INPUTS, _has_cv, joined_by="neighbours"),
    Step("neighbours", "find the validation rows' neighbours", _CV_SEARCH_INPUTS, _has_cv),
    Step("sweep", "score every candidate", ("ingest", "folds", "neighbours"), _has_cv),
    Step("select", "select a model", ("ingest", "split", "edit", "neighbours", "sweep")),
    Step(
        "test_shard",
        "search for the test rows, a shard at a time",
        _TEST_SEARCH_INPUTS,
        _has_test_rows,
        joined_by="test_neighbours",
    ),
    Step("test_neighbours", "find the test rows' neighbours", _TEST_SEARCH_INPUTS, _has_test_rows),
    Step(
        "predict",
        "predict the test rows",
        ("ingest", "split", "select", "test_neighbours"),
        _has_test_rows,
    ),
    Step("evaluate", "score the predictions", ("ingest", "predict"), _has_test_rows),
    Step("fit", "fit the final model", ("ingest", "select")),
    Step("apply", "predict the new rows", ("new_rows", "fit"), _has_new_rows),
    Step("rival", "fit the rival models", ("ingest", "normalize", "select"), _has_rivals),
    Step(
        "compare", "compare the variants", ("ingest", "select", "predict", "rival"), _has_comparison
    ),
)
# The provenance lists every artifact, so the report follows every step that keeps some.
_REPORT_INPUTS = tuple(
    step.name for step in _COMPUTING_STEPS if step.name != "sizes" and not step.joined_by
)

# Each step by its name. A step comes after all those that it follows.
STEPS = {
    step.name: step
    for step in (
        *_COMPUTING_STEPS,
        Step("report", "write the tables, figures and report", _REPORT_INPUTS),
        Step("publish", "copy the results to their folder", ("report", "fit")),
    )
}


def get_main_step(rule: str) -> str:
    """Return the step that joins a rule's shards, or the rule itself if it makes no shards."""
    return STEPS[rule].joined_by or rule
