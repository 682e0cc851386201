"""The tasks of one experiment: the base, or one variant."""

import itertools
from pathlib import Path
from typing import Any

from knnlab.common.conventions import BASE
from knnlab.common.errors import KnnlabError
from knnlab.common.limits import MOST_EDITED_PARTS, enforce
from knnlab.common.text import count
from knnlab.config import catalogue, resolve
from knnlab.config.schema import Config
from knnlab.config.variants import about_variant
from knnlab.pipeline.plan import cost
from knnlab.pipeline.plan.graph import Graph
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json

_LEAST_DEPTH = 32
_SPACE_KEYS = ("scaling", "metric", "editing", "editing_k")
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
        self.name, self._grid = variant or BASE, resolve.resolve(config.model)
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
        self.ks, self.dropped_ks = self._possible_ks()
        self.model = self._grid | {"k": self.ks}
        self.spaces = [
            list(values) for values in itertools.product(*(self.model[key] for key in _SPACE_KEYS))
        ]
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

    def _read(self, folds: int, inputs: dict[str, Artifact]) -> Artifact:
        data, generate, paths = self.config.data, self.config.generate, self._paths
        size = sum(Path(path).stat().st_size for path in paths.values())
        size = size or 4 * generate.per_class * generate.classes * generate.features
        threads = cost.threads(size / cost.BYTES_PER_SECOND, self.graph.cores) if data.path else 1
        settings = {"choices": data.column_keys(), "folds": folds} | self._sources
        memory = cost.reading_mb(size)
        return self._add("ingest", settings, inputs, paths=paths, threads=threads, memory_mb=memory)

    def _ingest(self, base: "Experiment | None") -> Artifact:
        """A variant takes over the base's groups, where those were found and not named."""
        data, split, cv = self.config.data, self.config.split, self.config.cv
        if base and data.group == base.config.data.group:
            same_rows = self._sources == base._sources
            if same_rows and data.column_keys() == base.config.data.column_keys():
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
        limits = (self.graph.await_facts(usual) or {}).get("most_folds", [])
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

    def _possible_ks(self) -> tuple[list[int], list[int]]:
        """The values of k that every part has the rows for, and the others."""
        model, outer = self._grid, self._sizes[self.split]
        ks = resolve.ks_for(model, outer["smallest"] if outer else 1)
        enforce("candidates", resolve.candidates(model | {"k": ks}), "model")
        known = [sizes for sizes in self._sizes.values() if sizes]
        if len(known) < len(self._sizes):
            return ks, []
        largest = min(sizes["smallest"] for sizes in known)
        if ks[0] > largest:
            raise KnnlabError(
                f"model.k cannot be {ks[0]}: the smallest training part has"
                f" {count(largest, 'row')}, so the largest possible k is {largest}. Lower model.k."
            )
        parts = known[-1]["parts"]
        if (
            model["editing"] != ["none"]
            and self.config.cv.folds == "loo"
            and parts > MOST_EDITED_PARTS
        ):
            raise KnnlabError(
                f"cv.folds: loo would run model.editing on {parts:,} parts, over the limit of "
                f"{MOST_EDITED_PARTS:,}. Use 10 folds instead: set cv.folds to 10."
            )
        return [k for k in ks if k <= largest], [k for k in ks if k > largest]

    def _prepared(self, parts: Artifact, space: list[Any]) -> dict[str, Artifact]:
        """What a search of those parts reads: the data, the parts, their scalers and edits."""
        scaling, metric, editing, editing_k = space
        inputs = {"ingest": self.ingest, "parts": parts}
        size = self._size(parts)
        scalers = self._add("normalize", {"scaling": scaling}, inputs, memory_mb=size.memory_mb())
        inputs = inputs | {"normalize": scalers}
        if editing == "none":
            return inputs
        settings = {
            "metric": metric,
            "editing": editing,
            "editing_k": editing_k if catalogue.has("editing", editing, "uses_k") else 1,
        }
        return inputs | {
            "edit": self._add("edit", settings, inputs, threads=self._all_pairs_threads(size.parts))
        }

    def _all_pairs_threads(self, times: int = 1) -> int:
        rows = self.data["rows"]
        size = cost.Size(rows, self.data["width"], held=rows, largest=rows)
        return cost.threads(times * size.search_seconds(), self.graph.cores, calls=times)

    def _depth(self, parts: Artifact) -> int:
        looks_ahead = any(
            catalogue.has("weights", str(own), "uses_k") for own in self.model["weights"]
        )
        depth = max(_LEAST_DEPTH, 1 << (self.ks[-1] + looks_ahead - 1).bit_length())
        return min(depth, self._size(parts).largest or depth)

    def _neighbours(self, parts: Artifact, space: list[Any]) -> Artifact:
        inputs, size, depth = self._prepared(parts, space), self._size(parts), self._depth(parts)
        settings: Json = {"metric": space[1], "depth": depth}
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
        found = [self._neighbours(parts, space) for space in self.spaces]
        return {"ingest": self.ingest, "parts": parts} | _numbered("neighbours", found)

    def _voting_mb(self, parts: Artifact) -> int:
        return self._size(parts).memory_mb(self._depth(parts))

    def _choose(self) -> None:
        inputs, searches, score = {}, {}, self.config.select.score
        memory = self._voting_mb(self.folds or self.split)
        if self.folds:
            # Every score that is cheap, so that choosing by another needs no new sweep.
            scores = [
                name
                for name in catalogue.names("score")
                if name == score or not catalogue.has("score", name, "needs_probabilities")
            ]
            settings = {"model": self.model, "repeats": self.config.cv.repeats, "scores": scores}
            searches, self.results["folds"] = self._searches(self.folds), self.folds
            inputs["sweep"] = self._add("sweep", settings, searches, memory_mb=memory)
        for number, space in enumerate(self.spaces):
            if space[2] != "none":
                inputs[f"edit/{number}"] = self._prepared(self.split, space)["edit"]
        self.results |= inputs
        settings = {"model": self.model, **self.config.select.model_dump()}
        inputs |= searches | {"split": self.split}
        self.results["select"] = self._add("select", settings, inputs, memory_mb=memory)

    def _test(self) -> None:
        """The key names the search in every space, but only the chosen ones are made."""
        select, searches = self.results["select"], self._searches(self.split)
        for number in range(len(self.spaces)):
            own = self.results[f"neighbours/{number}"] = searches[f"neighbours/{number}"]
            self.graph.tasks[own.key].wanted_by.append((select.key, number))
        memory = self._voting_mb(self.split) + self.report_memory_mb()
        predict = self._add("predict", {}, searches | {"select": select}, memory_mb=memory)
        settings, inputs = (
            {"score": self.config.select.score},
            {"ingest": self.ingest, "predict": predict},
        )
        evaluate = self._add("evaluate", settings, inputs, memory_mb=self.report_memory_mb())
        self.results |= {"predict": predict, "evaluate": evaluate}

    def fit(self) -> Artifact:
        inputs = {role: self.results[role] for role in ("ingest", "select")}
        threads = 1 if self.model["editing"] == ["none"] else self._all_pairs_threads()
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
        memory = cost.reading_mb(Path(source.file).stat().st_size) + self.memory_mb()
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
            "model": self.model,
            "dropped_ks": self.dropped_ks,
            "cv": self.config.cv.model_dump(),
            "select": self.config.select.model_dump(),
        }
