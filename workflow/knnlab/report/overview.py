"""The report of a study over several data sets. Each of them has a report of its own."""

from pathlib import Path
from statistics import fmean
from urllib.parse import quote

from knnlab import __version__
from knnlab.constants import LEVEL
from knnlab.diagnostics.finding import Finding
from knnlab.report import figures, page, provenance, tables, terminal
from knnlab.report.comparison import Comparison, p_value, span
from knnlab.report.csv_text import cells, render
from knnlab.report.ranking import Ranking
from knnlab.store.files import FORMAT, Json, to_json
from knnlab.store.task import Task
from knnlab.text.phrases import format_count, format_list, shorten


def _brief(folder: str, summary: Json) -> Json:
    """Of a data set's experiment as written, with no variant or condition."""
    data, test, cv = summary["data"], summary["test"], summary["cv"]
    return {
        "folder": f"datasets/{folder}",
        "rows": data["rows"],
        "features": len(data["features"]),
        "classes": len(data["classes"]),
        "selected": summary["selected"],
        "score_name": (name := summary["tried"]["select"]["score"]),
        "score": test["score"]["value"] if test else cv and cv["scores"][name]["mean"],
        "interval": test and test["score"]["interval"],
        "measured_on": "test" if test else "cv",
    }


class Overview:
    def __init__(self, task: Task) -> None:
        self.task, self.name, self.study = (
            task,
            task.settings["name"],
            task.settings | task.settings["study"],
        )
        self.reports, compares = task.all_of("dataset"), task.all_of("compare")
        summaries = [report.json("summary.json") for report in self.reports]
        self.datasets = {
            own["name"]: _brief(own["folder"], summary)
            for own, summary in zip(self.study["datasets"], summaries, strict=True)
        }
        self.findings = {
            summary["name"]: [Finding(**own) for own in summary["findings"]]
            for summary in summaries
        }
        settings = (report.settings for report in self.reports)
        self.comparison = Comparison.of(list(zip(settings, compares, strict=True)))
        theirs = (summary.get("variant_findings", {}) for summary in summaries)
        self.comparison = self.comparison.with_findings(
            [(own.settings, found) for own, found in zip(self.reports, theirs, strict=True)]
        )
        self.ranking, self.words = Ranking(self.comparison), self.comparison.words
        self.is_ablation = len(self.comparison.rows) > len(self.datasets)

    def answer(self) -> str:
        if self.ranking.tested:
            return self.ranking.answer()
        scored = {
            name: own["score"] for name, own in self.datasets.items() if own["score"] is not None
        }
        if len(scored) < len(self.datasets):
            return f"A model was fitted to each of {format_count(len(self.datasets), 'data set')}."
        low, high = (end(scored, key=scored.__getitem__) for end in (min, max))
        where = "test" if self.comparison.distinct("measured_on") == ["test"] else "test or CV"
        return (
            f"Over {format_count(len(scored), 'data set')}, k-nearest neighbours reaches a mean {where} "
            f"{self.words} of {fmean(scored.values()):.4f}, from {scored[low]:.4f} on "
            f"{shorten(low)} to {scored[high]:.4f} on {shorten(high)}."
        )

    def notes(self) -> list[str]:
        ranked = {row["variant"] for row in self.ranking.rows}
        unranked = [name for name in self.comparison.distinct("variant") if name not in ranked]
        return self.comparison.notes() + [
            f"Not ranked, for want of a comparable score on every data set: {format_list(unranked)}."
        ] * bool(unranked and len(self.datasets) > 1)

    def table(self) -> list[list[str]]:
        """With its header first."""
        header = ["Data set", "Rows", "Features", "Classes", "k", "Score", "95% interval"]
        return [[*header, "Findings"]] + [
            [
                name,
                *(f"{own[key]:,}" for key in ("rows", "features", "classes")),
                str(own["selected"]["k"]),
                ""
                if own["score"] is None
                else f"{own['score']:.4f}" + " (CV)" * (own["measured_on"] == "cv"),
                span(own["interval"] or ()),
                ", ".join(finding.code for finding in self.findings[name]),
            ]
            for name, own in self.datasets.items()
        ]

    def friedman(self) -> list[str]:
        return [
            f"{contest.name}: " * bool(contest.name)
            + f"χ² = {contest.friedman[0]:.2f} with {len(contest.rows) - 1} degrees of freedom, "
            + f"p = {p_value(contest.friedman[1])}".replace("= <", "< ")
            for contest in self.ranking.contests
            if contest.friedman
        ]

    def methods(self) -> str:
        sentences = [
            f"We ran exact k-nearest neighbours on {format_count(len(self.datasets), 'data set')} "
            f"({format_list(self.datasets, 30)}), using knnlab {__version__}.",
            *self.comparison.method(),
        ]
        if self.ranking.tested:
            friedman = ", and all of them by Friedman's test" * bool(self.friedman())
            sentences.append(
                f"Over the data sets, the variants were ranked by {self.words}. Each was compared "
                "with the base by Wilcoxon's signed-rank test, with Holm's correction at a level "
                f"of {LEVEL}{friedman} (Demšar, 2006)."
            )
        return " ".join(sentences)

    def links(self) -> dict[str, str]:
        return {name: quote(f"{own['folder']}/report.html") for name, own in self.datasets.items()}

    def summary(self, findings: list[Finding]) -> Json:
        of_datasets = [
            {"dataset": name, **vars(own)} for name in self.findings for own in self.findings[name]
        ]
        return {
            "format": FORMAT,
            "name": self.name,
            "run": self.task.key,
            "datasets": self.datasets,
            "ranks": self.ranking.rows,
            "friedman": self.ranking.friedman(),
            "notes": self.notes(),
            "findings": of_datasets + list(map(vars, findings)),
        }

    def text(self) -> str:
        """`summary.txt`."""
        last = terminal.ending(f"results/{self.name}/", self.answer())
        notes = [line for note in self.notes() for line in terminal.item("Note", note)]
        room, ranks = terminal.SCREEN - len(last) - len(notes), []
        if self.ranking.tested:
            most = max(room // 2, room - len(self.datasets) - 3)
            ranks = terminal.table("Ranks over the data sets", self.ranking.table(), most)
        each = terminal.table(f"Each data set ({self.words})", self.table(), room - len(ranks))
        return "\n".join([*each[1:], *ranks, *notes, *last, ""])


def write_all(task: Task, out: Path) -> None:
    own = Overview(task)
    tables.write_comparison(own.comparison, out)
    if rows := own.ranking.rows:
        columns = {key: cells(row[key] for row in rows) for key in rows[0]}
        (out / "ranks.csv").write_bytes(render(columns))
    findings = figures.draw_overview(own.comparison, own.ranking, out, own.study)
    record = provenance.of_datasets(task, own.answer())
    content = page.render("overview.html", out, record, [], findings=findings, overview=own)
    (out / "report.html").write_bytes(content.encode())
    (out / "provenance.json").write_bytes(to_json(record))
    (out / "config.yaml").write_bytes(own.study["config_yaml"].encode())
    (out / "summary.txt").write_bytes(own.text().encode())
    (out / "summary.json").write_bytes(to_json(own.summary(findings)))
