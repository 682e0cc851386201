"""An ablation's results: a row for each data set, condition and variant."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from knnlab.constants import BASE, LEVEL
from knnlab.diagnostics.finding import Finding
from knnlab.methods.scores import SCORES
from knnlab.report.csv_text import Columns, cells
from knnlab.store.artifact import Artifact
from knnlab.store.files import Json
from knnlab.text.phrases import format_list

TEST_NAMES = {
    "mcnemar": "McNemar's exact test",
    "paired_t": (
        "a paired t-test over the test rows or their groups, corrected for the variance that comes "
        "from the training rows"
    ),
}
_MOST_FINDINGS = 20
_FIRST_COLUMNS = ("variant", "score", "difference", "low", "high", "p", "p_holm", "test", "dataset")
_OF_TRAINING_ROWS = ("split.label_noise", "split.train_size")
_OF_COLUMNS = ("data.drop", "data.features", "data.categorical", "data.names")


def read_rows(compare: Artifact) -> list[Json]:
    always = ("score", "kept", "positive")
    return [
        {k: v for k, v in row.items() if k in always or (v is not None and (v or k != "unpaired"))}
        for row in compare.json("comparison.json")
    ]


def span(interval: Iterable[float], sign: str = "") -> str:
    return " to ".join(f"{value:{sign}.4f}" for value in interval)


def p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"


def value_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else "none" if value is None else str(value)


def spelt(values: Json, keys: Iterable[str]) -> str:
    return ", ".join(f"{key}={value_text(values[key])}" for key in keys)


@dataclass(frozen=True)
class Comparison:
    """A row holds what `compare` found, its `dataset` and `condition` number, the keys that its
    variant `changed`, and its `values` of all the varied and `crossed` keys.
    """

    score: str
    crossed: list[str]
    rows: list[Json]

    @classmethod
    def of(cls, reports: list[tuple[Json, Artifact]]) -> "Comparison":
        """From each data set's report settings and `compare` artifact."""
        rows = [
            {
                "dataset": settings["experiment"]["name"],
                "score_name": compare.settings["score"],
                **cell,
                **row,
            }
            for settings, compare in reports
            for cell, row in zip(settings["design"]["cells"], read_rows(compare), strict=True)
        ]
        settings, compare = reports[0]
        return cls(compare.settings["score"], settings["design"]["crossed"], rows)

    def with_findings(self, reports: list[tuple[Json, dict[str, list[Json]]]]) -> "Comparison":
        """From each data set's report settings, and its variants' own findings by their names."""
        found = {
            (settings["experiment"]["name"], own["condition"], own["variant"]): findings.get(
                own["name"], []
            )
            for settings, findings in reports
            for own in settings["variants"]
        }
        rows = [
            row | {"findings": found.get((row["dataset"], row["condition"], row["variant"]), [])}
            for row in self.rows
        ]
        return replace(self, rows=rows)

    def findings(self) -> dict[Finding, str]:
        """Each with the experiments that have it. Those that may explain a win come first."""
        found: dict[Finding, list[str]] = {}
        several = len(self.distinct("dataset")) > 1
        for row in sorted(self.rows, key=lambda row: self.verdict(row) != "better"):
            for own in row.get("findings", ()):
                found.setdefault(Finding(**own), []).append(
                    f"{row['dataset']}: " * several + self.name(row)
                )
        return {
            own: "; ".join(names[:3]) + f" and {len(names) - 3:,} more" * bool(names[3:])
            for own, names in list(found.items())[:_MOST_FINDINGS]
        }

    def distinct(self, field: str) -> list[str]:
        return list(dict.fromkeys(row[field] for row in self.rows))

    @property
    def words(self) -> str:
        """The score's name, with its positive class where it depends on one.

        The preset auto gives data sets with uneven classes another score.
        """
        names = dict.fromkeys(row.get("score_name", self.score) for row in self.rows)
        positives = {row["positive"] for row in self.rows} - {None}
        if len(positives) > 1:
            words = " or ".join(SCORES[name].description for name in names)
            return f"{words} for the positive class that ablation.csv names"
        positive = next(iter(positives), None)
        return " or ".join(SCORES[name].describe(positive) for name in names)

    @property
    def keys(self) -> list[str]:
        """Those that are crossed or varied."""
        return list(dict.fromkeys(key for row in self.rows for key in row["values"]))

    def condition(self, row: Json) -> str:
        return spelt(row["values"], self.crossed)

    def name(self, row: Json) -> str:
        return ", ".join(filter(None, [row["variant"], self.condition(row)]))

    def verdict(self, row: Json) -> str:
        if row["variant"] == BASE or not {"why", "p_holm"} & row.keys():
            return ""
        if "why" in row:
            return f"not tested: {row['why']}"
        if row["p_holm"] >= LEVEL:
            return "not different"
        return "better" if SCORES[self.score].sign * row["difference"] > 0 else "worse"

    def columns(self) -> Columns:
        """Of `ablation.csv`."""
        last = ["score_low", "score_high"]
        last += ["score_name"] * (len(self.distinct("score_name")) > 1)
        if any(row["positive"] is not None for row in self.rows):
            last.append("positive")
        last += ["kept"] * any(row["kept"] is not None for row in self.rows)
        last += ["training_rows"] * ("split.train_size" in self.keys)
        rows = [row | row["values"] | {"kept": row["kept"] or 1.0} for row in self.rows]
        names = (*_FIRST_COLUMNS, *self.keys, *last)
        return {name: cells(row.get(name) for row in rows) for name in names}

    def table(self) -> list[list[str]]:
        """For people, with its header first. Without variants, each score has its interval."""
        places = ["Data set"] * (len(self.distinct("dataset")) > 1) + self.crossed
        has_variants = len(self.distinct("variant")) > 1
        header = ["Variant", "Score", "Difference", "95% interval", "p (Holm)", "Verdict"]
        table = [places + (header if has_variants else ["Score", "95% interval"])]
        for row in self.rows:
            values = row["values"] | {"Data set": row["dataset"]}
            score = "" if row["score"] is None else f"{row['score']:.4f}"
            score += " (CV)" * bool(score and row["measured_on"] == "cv")
            own = [score, span([row["score_low"], row["score_high"]]) if "score_low" in row else ""]
            if has_variants:
                codes = ", ".join(finding["code"] for finding in row.get("findings", ()))
                verdict = " ".join(filter(None, [self.verdict(row), codes and f"[{codes}]"]))
                own = [row["variant"], score, *_difference(row), verdict]
            table.append([value_text(values[place]) for place in places] + own)
        return table

    def notes(self) -> list[str]:
        """Where variants are not paired with the base, whether conditions would pair them."""
        changed = [
            {key for row in self.rows if ("unpaired" in row) == side for key in row["changed"]}
            for side in (True, False)
        ]
        moving = {
            key
            for key in changed[0] - changed[1] - {*_OF_TRAINING_ROWS, *_OF_COLUMNS}
            if key.startswith(("data.", "generate.", "split."))
        }
        if not moving or changed[0] | changed[1] == moving:
            return []
        return [
            f"Variants that change {format_list(sorted(moving))} have other test rows or labels than "
            f"the base, so they are not tested. List {'those keys' if len(moving) > 1 else 'it'} "
            "under ablation.across, and the other changes are tested under each value."
        ]

    def method(self) -> list[str]:
        """For a methods paragraph."""
        sentences = []
        if self.crossed:
            values = (
                dict.fromkeys(value_text(r["values"][k]) for r in self.rows) for k in self.crossed
            )
            lists = (
                f"{k} ({format_list(own, 30)})" for k, own in zip(self.crossed, values, strict=True)
            )
            kind = "combination" if self.crossed[1:] else "value"
            sentences.append(
                f"The experiment was repeated for each {kind} of {' and '.join(lists)}."
            )
        rows = [row for row in self.rows if row["variant"] != BASE and not row["rival"]]
        names, used = (
            format_list(dict.fromkeys(row["variant"] for row in rows), 12, 100),
            {row["test"] for row in rows},
        )
        if used == {"none"}:
            sentences.append(
                f"The variants ({names}) were scored, but not tested against the base."
            )
        elif tests := [text for key, text in TEST_NAMES.items() if key in used]:
            within = " within each condition" * bool(self.crossed)
            sentences.append(
                f"The variants ({names}) were compared with the base on the same test rows{within} "
                f"by {' or '.join(tests)}, with Holm's correction over the data set's tests at a "
                f"level of {LEVEL}."
            )
        return sentences


def _difference(row: Json) -> list[str]:
    """The difference from the base, its interval and Holm's p."""
    gap = f"{row['difference']:+.4f}" if row["variant"] != BASE and "difference" in row else ""
    if "p_holm" not in row:
        return [gap, "", ""]
    return [gap, span([row["low"], row["high"]], "+"), p_value(row["p_holm"])]
