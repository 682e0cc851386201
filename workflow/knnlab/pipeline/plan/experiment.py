"""The tasks of one experiment: the base, or one variant."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from knnlab.config import catalogue
from knnlab.config.grid import grid_of
from knnlab.config.load import override, validate
from knnlab.config.presets import Shape
from knnlab.config.resolve import criteria, resolve
from knnlab.config.schema import Config
from knnlab.config.variants import about_variant
from knnlab.constants import BASE
from knnlab.errors import KnnlabError
from knnlab.io.folders import measure_size
from knnlab.limits import MOST_TRANSFORMED_PARTS
from knnlab.pipeline.plan import cost
from knnlab.pipeline.plan.graph import Graph
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json

_LEAST_DEPTH = 32
_COUNTED = ["accuracy", "balanced_accuracy", "macro_f1"]  # So cheap that one sweep gives them all.
_UNREAD: Json = {"rows": 0, "width": 0, "features": [], "classes": [], "group": None}
_USUAL_FOLDS = 5


def _numbered(role: str, artifacts: list[Artifact]) -> dict[str, Artifact]:
    return {f"{role}/{number}": artifact for number, artifact in enumerate(artifacts)}


class Experiment:
    """Adds its tasks to the graph. `results` holds the artifacts that its report reads, by role."""

    def __init__(
        self,
        graph: Graph,
        config: Config,
        variant: str | None = None,
        base: "Experiment | None" = None,
    ) -> None:
        self.graph, self.config, self._context = graph, config, about_variant(variant)
        self.name = variant or BASE
        self._paths: dict[str, str] = {}
        self._sources = self._described()
        self.ingest = self._ingest(base)
        self.data = graph.await_facts(self.ingest) or _UNREAD
        self.split = self._add("split", self._split_settings(), {"ingest": self.ingest})
        self.folds = None
        if config.cv.folds != "none":
            settings = config.cv.model_dump(include={"folds"} if config.cv.folds == "loo" else None)
            self.folds = self._add("folds", settings, {"ingest": self.ingest, "split": self.split})
        self._sizes = {
            parts: graph.await_facts(parts) for parts in (self.split, self.folds) if parts
        }
        self.training = self._describe_training_rows(base)
        shape = self._shape()
        self.resolved = resolve(config, shape or Shape())
        self.grid = grid_of(self.resolved.model, shape)
        self.select = criteria(
            config, self.resolved, self.data["classes"] if shape else [], shape or Shape()
        )
        if self.folds and config.cv.folds == "loo":
            self.grid.refuse_leaving_out(self._size(self.folds).parts)
        self.results = {"ingest": self.ingest, "split": self.split}
        self._choose()
        if config.data.test_path or config.split.method != "none":
            self._test()

    def _size(self, parts: Artifact | None = None) -> cost.Size:
        sizes = (self._sizes[parts] if parts else None) or {}
        known = {
            key: sizes[key] for key in ("parts", "held", "largest", "searches") if key in sizes
        }
        return cost.Size(self.data["rows"], self.data["width"], **known)

    def _add(
        self, step: str, settings: Json, inputs: dict[str, Artifact], **scheduling: Any
    ) -> Artifact:
        if "memory_mb" not in scheduling:
            scheduling["memory_mb"] = self.memory_mb()
        artifact = self.graph.add(step, settings, inputs, context=self._context, **scheduling)
        return self._using(artifact)

    def _using(self, artifact: Artifact) -> Artifact:
        users = self.graph.users.setdefault(artifact.key, [])
        users += [self.name] * (users[-1:] != [self.name])
        return artifact

    def is_same_with(self, base: Json, changes: Json) -> bool:
        """Whether that config of the base, with these changes, resolves as this experiment did."""
        try:
            own = resolve(validate(override(base, changes)), self._shape() or Shape())
        except KnnlabError:
            return False
        return (own.model, own.select) == (self.resolved.model, self.resolved.select)

    def memory_mb(self) -> int:
        return self._size().memory_mb()

    def report_memory_mb(self) -> int:
        return self._size(self.split).tables_mb(len(self.data["classes"]))

    def _described(self) -> Json:
        """Where the rows come from."""
        data = self.config.data
        if not data.path:
            return {"generate": self.config.generate.model_dump()}
        sources = {"data.path": data.path, "data.test_path": data.test_path}
        return {
            key: self.graph.describe(source, data, key, self._paths)
            for key, source in sources.items()
            if source
        }

    def _choices(self) -> Json:
        """What the columns mean. Documents are cut into terms as they are read."""
        return self.config.data.column_keys() | {"terms": self.config.model.terms or ["words"]}

    def _read(
        self, folds: int, inputs: dict[str, Artifact], test_rows: Json | None = None
    ) -> Artifact:
        data, generate, paths = self.config.data, self.config.generate, self._paths
        size = sum(measure_size(Path(path)) for path in paths.values())
        size = size or 4 * generate.per_class * generate.classes * generate.features
        seconds = size / cost.BYTES_PER_SECOND
        threads = cost.threads(seconds, self.graph.cores) if data.path else 1
        settings = {"choices": self._choices(), "folds": folds, "test_rows": test_rows}
        settings |= self._sources
        memory = cost.reading_mb(size)
        return self._add(
            "ingest",
            settings,
            inputs,
            paths=paths,
            threads=threads,
            memory_mb=memory,
            seconds=seconds,
        )

    def _ingest(self, base: "Experiment | None") -> Artifact:
        """A variant takes over the base's groups, where those were found and not named."""
        data, split, cv = self.config.data, self.config.split, self.config.cv
        if base and data.group == base.config.data.group:
            same_rows = self._sources == base._sources
            if same_rows and self._choices() == base._choices():
                return self._using(base.ingest)
            if (data.group or "duplicates").casefold() == "duplicates" and (
                same_rows or base.data["group"]
            ):
                return self._read(_USUAL_FOLDS, {"base": base.ingest})
        # An identifier is the group only if it has enough groups for the folds. They enter the key
        # only where they change that, so that otherwise other folds do not read the data again.
        usual = self._read(_USUAL_FOLDS, {})
        folds = max(
            cv.folds if isinstance(cv.folds, int) else 2, split.folds * (split.method == "kfold")
        )
        facts = self.graph.await_facts(usual) or {}
        # Likewise a fixed test set enters the key only where groups might be detected, which must
        # then be done without its rows.
        if split.method in ("first", "last") and not data.test_path and facts.get("may_group"):
            return self._read(folds, {}, split.model_dump(include={"method", "test_ratio"}))
        limits = facts.get("most_folds", [])
        differs = any((most >= folds) != (most >= _USUAL_FOLDS) for most in limits)
        return self._read(folds, {}) if differs else usual

    def _split_settings(self) -> Json:
        """Only the keys that the method uses, so that the others rerun nothing."""
        split = self.config.split
        used = {
            "stratified": {"test_ratio", "repeats", "seed"},
            "kfold": {"folds", "repeats", "seed"},
            "none": set(),
        }
        settings = split.model_dump(include={"method", *used.get(split.method, {"test_ratio"})})
        if self.config.data.test_path:
            settings = {"method": "test_path"}
        if split.label_noise or split.train_size not in (None, 1):
            settings["handicaps"] = split.model_dump(include={"seed", "train_size", "label_noise"})
        return settings

    def _describe_training_rows(self, base: "Experiment | None") -> Json | None:
        """Return the counts that `split` made of the training rows, or None until it has run.

        A variant with the base's labels takes the base's class sizes, so that a study has one
        positive class and one preset, however its variants split the rows.
        """
        facts = self._sizes[self.split]
        if facts is None or self.data is _UNREAD:
            return None
        training: Json = facts["training"]
        has_same_labels = base is not None and all(
            self.data[key] == base.data.get(key) for key in ("classes", "class_sizes")
        )
        if base and base.training and has_same_labels:
            return training | {"class_sizes": base.training["class_sizes"]}
        return training

    @property
    def positive_name(self) -> str | None:
        """The label of the positive class, or None unless there are two classes."""
        positive = self.select["positive"]
        return None if positive is None else str(self.data["classes"][positive])

    def _shape(self) -> Shape | None:
        """None while the data has not been read and dealt."""
        known = [sizes["smallest"] for sizes in self._sizes.values() if sizes]
        if len(known) < len(self._sizes) or self.training is None:
            return None
        return Shape(
            numbers=self.training["n_numeric"],
            columns=self.training["n_columns"],
            class_sizes=tuple(self.training["class_sizes"]),
            rows=min(known),
            outer_rows=known[0],
            kind=self.data["kind"],
            mostly_zero=self.training["mostly_zero"],
        )

    def _scaled(self, parts: Artifact, scaling: str) -> dict[str, Artifact]:
        inputs, size = {"ingest": self.ingest, "parts": parts}, self._size(parts)
        threads = cost.threads(size.scaling_seconds(), self.graph.cores, calls=size.searches)
        needs = {"threads": threads, "memory_mb": size.memory_mb()}
        return inputs | {"normalize": self._add("normalize", {"scaling": scaling}, inputs, **needs)}

    def _learning_threads(self, parts: Artifact | None) -> int:
        size = self._size(parts) if parts else replace(self._size(), largest=self.data["rows"])
        return cost.threads(size.learning_seconds(), self.graph.cores, calls=3 * size.parts)

    def _prepared(self, parts: Artifact, space: Json) -> tuple[Json, dict[str, Artifact]]:
        """A search's settings, and its inputs: the data, the parts and what they have learnt."""
        inputs, settings = (
            self._scaled(parts, space["terms"] or space["scaling"]),
            {"metric": space["metric"]},
        )
        if (name := space["transform"]) != "none":
            wanted = (own["dimensions"] for own in self.grid.spaces if own["transform"] == name)
            own = {"transform": name, "dimensions": list(dict.fromkeys(wanted))}
            threads = self._learning_threads(parts)
            memory = self._size(parts).memory_mb() * threads
            inputs = inputs | {
                "transform": self._add("transform", own, inputs, threads=threads, memory_mb=memory)
            }
            settings["dimensions"] = space["dimensions"]
        if (editing := space["editing"]) != "none":
            k = space["editing_k"] if catalogue.has("editing", editing, "uses_k") else 1
            own = settings | {"editing": editing, "editing_k": k}
            threads = self._all_pairs_threads(self._size(parts).parts)
            inputs = inputs | {"edit": self._add("edit", own, inputs, threads=threads)}
        return settings, inputs

    def _all_pairs_threads(self, times: int = 1) -> int:
        rows = self.data["rows"]
        size = cost.Size(rows, self.data["width"], held=rows, largest=rows)
        return cost.threads(times * size.search_seconds(), self.graph.cores, calls=times)

    def _depth(self, parts: Artifact) -> int:
        ahead = any(catalogue.has("weights", own["weights"], "uses_k") for own in self.grid.weights)
        depth = max(_LEAST_DEPTH, 1 << (self.grid.ks[-1] + ahead - 1).bit_length())
        return min(depth, self._size(parts).largest or depth)

    def _neighbours(self, parts: Artifact, space: Json) -> Artifact:
        (settings, inputs), depth = self._prepared(parts, space), self._depth(parts)
        settings["depth"], size = depth, self._size(parts)
        if space["transform"] != "none" or self.data.get("is_sparse"):
            size = replace(size, searches=size.parts)
        whole = Artifact("neighbours", self.graph.key("neighbours", settings, inputs))
        count, seconds, side = size.shards(), size.search_seconds(), "test_" * (parts == self.split)
        threads, shards = cost.threads(seconds, self.graph.cores, count, size.searches), []
        for number in range(count if count > 1 and not whole.exists() else 0):
            own, memory = settings | {"shard": [number, count]}, size.memory_mb(depth // count + 1)
            job = {"rule": f"{side}shard", "batch": f"{whole.key}-{number}"}
            shards.append(self._add("shard", own, inputs, threads=threads, memory_mb=memory, **job))
        return self._add(
            "neighbours",
            settings,
            inputs,
            rule=f"{side}neighbours",
            shards=_numbered("shard", shards),
            threads=1 if shards else threads,
            memory_mb=size.memory_mb(depth),
            seconds=0 if shards else seconds,
        )

    def _searches(self, parts: Artifact) -> dict[str, Artifact]:
        """What a step reads that votes in those parts."""
        found = [self._neighbours(parts, space) for space in self.grid.spaces]
        return {"ingest": self.ingest, "parts": parts} | _numbered("neighbours", found)

    def _voting_mb(self, parts: Artifact) -> int:
        return self._size(parts).memory_mb(self._depth(parts))

    def _sweep(self, searches: dict[str, Artifact], number: int) -> Artifact:
        """Of the space with that number."""
        keys, space = (
            ("by", "cutoff", "positive", "costs", "equal_classes", "training_classes"),
            self.grid.spaces[number],
        )
        is_counted = self.select["by"] in _COUNTED and not self.select["cutoff"]
        settings = {
            "axes": replace(self.grid, spaces=[space]).axes,
            "spaces": [space],
            "repeats": self.config.cv.repeats,
            "scores": _COUNTED if is_counted else [self.select["by"]],
            "select": {} if is_counted else {key: self.select[key] for key in keys},
        }
        parts = searches["parts"]
        inputs = {
            "ingest": self.ingest,
            "parts": parts,
            "neighbours/0": searches[f"neighbours/{number}"],
        }
        return self._add("sweep", settings, inputs, memory_mb=self._voting_mb(parts))

    def _choose(self) -> None:
        inputs = {"split": self.split}
        if self.folds:
            inputs |= (searches := self._searches(self.folds))
            inputs |= _numbered(
                "sweep", [self._sweep(searches, i) for i in range(len(self.grid.spaces))]
            )
            self.results["folds"] = self.folds
        for number, space in enumerate(self.grid.spaces):
            if space["editing"] != "none":
                edit = self._prepared(self.split, space)[1]["edit"]
                inputs[f"edit/{number}"] = self.results[f"edit/{number}"] = edit
            if space["transform"] != "none":
                for role, parts in (("maps", self.split), ("cv_maps", self.folds or self.split)):
                    self.results[f"{role}/{number}"] = self._prepared(parts, space)[1]["transform"]
        settings = {"axes": self.grid.axes, "spaces": self.grid.spaces, "select": self.select}
        memory = self._voting_mb(self.folds or self.split)
        self.results["select"] = self._add("select", settings, inputs, memory_mb=memory)

    def _test(self) -> None:
        """The key names the search in every space, but only the chosen ones are made."""
        select, searches = self.results["select"], self._searches(self.split)
        for number in range(len(self.grid.spaces)):
            own = self.results[f"neighbours/{number}"] = searches[f"neighbours/{number}"]
            self.graph.tasks[own.key].wanted_by.append((select.key, number))
        memory = self._voting_mb(self.split) + self.report_memory_mb()
        settings: Json = {"spaces": self.grid.spaces}
        predict = self._add("predict", settings, searches | {"select": select}, memory_mb=memory)
        settings = {key: self.select[key] for key in ("score", "positive", "costs")}
        inputs = {"ingest": self.ingest, "predict": predict}
        evaluate = self._add("evaluate", settings, inputs, memory_mb=self.report_memory_mb())
        self.results |= {"predict": predict, "evaluate": evaluate}

    def rival(self, name: str) -> Artifact:
        """Its outcomes on the test rows. It is cross-validated only to learn a cut-off."""

        def fitted(parts: Artifact) -> Artifact:
            size = self._size(parts)
            threads = self.graph.cores if name == "forest" and size.largest > 5000 else 1
            inputs, memory = (
                self._scaled(parts, self.grid.spaces[0]["terms"] or "zscore"),
                2 * size.memory_mb(),
            )
            return self._add("rival", {"rival": name}, inputs, threads=threads, memory_mb=memory)

        inputs = {role: self.results[role] for role in ("ingest", "split", "select")}
        inputs["outer"] = fitted(self.split)
        if self.folds and "score" in (self.select["cutoff"] or ()):
            if (
                self.config.cv.folds == "loo"
                and self._size(self.folds).parts > MOST_TRANSFORMED_PARTS
            ):
                raise KnnlabError(
                    "With cv.folds: loo, a rival's cut-off would take a fit for each of over "
                    f"{MOST_TRANSFORMED_PARTS:,} parts. Set cv.folds to 10."
                )
            inputs |= {"folds": self.folds, "inner": fitted(self.folds)}
        return self._add(
            "rival", {key: self.select[key] for key in ("cutoff", "positive", "costs")}, inputs
        )

    def fit(self) -> Artifact:
        inputs = {role: self.results[role] for role in ("ingest", "select")}
        threads = max(
            self._all_pairs_threads() if self.resolved.model["editing"] != ["none"] else 1,
            self._learning_threads(None) if self.resolved.model["transform"] != ["none"] else 1,
        )
        return self._add(
            "fit", {"reading": self.config.data.reading_keys()}, inputs, threads=threads
        )

    def apply(self, model: Artifact) -> dict[str, Artifact]:
        """The new rows and their classes. They are read early, so a fault wastes no search."""
        if (source := self.config.predict.path) is None:
            return {}
        paths: dict[str, str] = {}
        settings = {
            "predict.path": self.graph.describe(source, self.config.data, "predict.path", paths)
        }
        memory = cost.reading_mb(measure_size(Path(source.file))) + self.memory_mb()
        rows = self._add(
            "apply",
            settings,
            {"ingest": self.ingest},
            rule="new_rows",
            paths=paths,
            memory_mb=memory,
        )
        self.graph.await_facts(rows)
        inputs = {"rows": rows, "fit": model}
        classes = self._add(
            "apply", {}, inputs, threads=self._all_pairs_threads(), memory_mb=memory
        )
        return {"new_rows": rows, "apply": classes}

    def report(self) -> Artifact:
        """A variant's summary and tables."""
        settings = self.report_settings(self.name)
        return self._add("report", settings, self.results, memory_mb=self.report_memory_mb())

    def report_settings(self, name: str) -> Json:
        return {
            "name": name,
            "grid": vars(self.grid),
            "axes": self.grid.axes,
            "resolved": vars(self.resolved),
            "rivals": self.config.rivals,
            "names_positive": self.config.data.positive is not None,
            "preset": self.config.model.preset or "textbook",
            "cv": self.config.cv.model_dump(),
            "select": self.select,
        }
