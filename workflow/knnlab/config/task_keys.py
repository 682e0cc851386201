"""Checking that a config's keys suit the task, which may be known only once the data is read."""

from collections.abc import Iterator

from knnlab.config.presets import TEXTBOOK
from knnlab.config.schema import Config
from knnlab.errors import KnnlabError
from knnlab.methods.candidates import CLASS_KEYS, REGRESSION_KEYS
from knnlab.methods.rivals import AUTO_RIVALS, RIVALS
from knnlab.methods.scores import SCORES
from knnlab.methods.tasks import PREDICTED, LearningTask
from knnlab.methods.transforms import TRANSFORMS

_Use = tuple[str, tuple[LearningTask, ...]]  # A setting as it is written, and the tasks it suits.
_CLASSES: tuple[LearningTask, ...] = ("classification",)


def check_task_keys(config: Config, task: LearningTask) -> None:
    """Raise an error for the first setting that means nothing in this task."""
    for setting, tasks in _list_uses(config):
        if task not in tasks:
            raise KnnlabError(
                f"{setting} is for predicting {' or '.join(PREDICTED[other] for other in tasks)}, "
                f"but this run predicts {PREDICTED[task]} (data.task: {task}). Remove it, or if "
                f"the label allows it, set data.task to {tasks[0]}."
            )


def list_rivals(config: Config, task: LearningTask) -> list[str]:
    """Return the config's rivals, with those that `auto` stands for in its place."""
    if config.model.metric == ["precomputed"]:  # Every rival needs features.
        return []
    lists = (AUTO_RIVALS[task] if name == "auto" else [name] for name in config.rivals)
    return list(dict.fromkeys(name for names in lists for name in names))


def _list_uses(config: Config) -> Iterator[_Use]:
    """Yield the settings that do not suit every task. A published config spells out defaults."""
    model = dict(config.model)
    for key in CLASS_KEYS:
        if model[key] not in (None, TEXTBOOK[key]):
            yield f"model.{key}", _CLASSES
    for key in (*REGRESSION_KEYS, "linear_weights"):
        if model[key] is not None:
            yield f"model.{key}", ("regression",)
    for name in model["transform"] or []:
        yield f"model.transform: {name}", TRANSFORMS[name].tasks
    for name in config.rivals:
        if name != "auto":
            yield f"The rival {name}", RIVALS[name].tasks

    select = config.select
    for key, score in (("score", select.score), ("by", select.by)):
        if score:
            yield f"select.{key}: {score}", SCORES[score].tasks
    if select.cutoff not in (None, "vote"):
        yield "select.cutoff", ("classification", "multilabel")
    if isinstance(select.cutoff, dict):
        ((kind, value),) = select.cutoff.items()
        yield (
            f"select.cutoff: {{{kind}: {value}}}",
            SCORES[value if kind == "tuned" else kind].tasks,
        )
    if select.coverage:
        yield "select.coverage", ("classification", "regression")
    for_classes = {
        "select.coverage_per_class": select.coverage_per_class or None,
        "select.costs": select.costs,
        "data.positive": config.data.positive,
        "split.label_noise": config.split.label_noise or None,
        "generate.label_noise": config.generate.label_noise or None,
    }
    for key, value in for_classes.items():
        if value is not None:
            yield key, _CLASSES
