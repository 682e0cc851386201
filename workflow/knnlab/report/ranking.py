"""The variants' ranks and tests over several data sets, under each condition."""

from dataclasses import dataclass

import numpy as np

from knnlab.constants import BASE, LEVEL
from knnlab.evaluation import ranks
from knnlab.evaluation.significance import holm
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import Comparison, p_value, value_text
from knnlab.store.files import Json
from knnlab.text.phrases import format_count, format_list


@dataclass(frozen=True)
class Contest:
    """One condition. Each of the `rows`, the base's first, has the fields of `ranks.csv`."""

    name: str
    values: Json
    rows: list[Json]
    friedman: tuple[float, float] | None
    critical_difference: float | None

    @property
    def leaders(self) -> list[str]:
        best = min(row["mean_rank"] for row in self.rows)
        return [row["variant"] for row in self.rows if row["mean_rank"] == best]


def _contest(comparison: Comparison, rows: list[Json], datasets: int) -> Contest | None:
    """Of the variants that every data set scored as it scored its base."""
    bases = {row["dataset"]: row for row in rows if row["variant"] == BASE}
    scores: dict[str, list[float]] = {}
    for row in rows:
        if row["score"] is not None and row["measured_on"] == bases[row["dataset"]]["measured_on"]:
            scores.setdefault(row["variant"], []).append(row["score"])
    if BASE not in (names := [name for name in scores if len(scores[name]) == datasets]):
        return None
    merits = SCORES[comparison.score].sign * np.array([scores[name] for name in names]).T
    values = {key: rows[0]["values"][key] for key in comparison.crossed}
    ranked_rows = []
    for name, rank, column in zip(names, ranks.mean_ranks(merits).tolist(), merits.T, strict=True):
        test = ranks.run_signed_rank_test(column, merits[:, 0])
        ranked_rows.append(
            values
            | {
                "variant": name,
                "mean_rank": rank,
                "wins": test.wins,
                "ties": test.ties,
                "losses": test.losses,
                "p": None if name == BASE else test.p,
                "p_holm": None,
                "signed_rank": test.signed_rank,
            }
        )
    return Contest(
        comparison.condition(rows[0]),
        values,
        ranked_rows,
        ranks.friedman(merits) if len(names) > 2 else None,
        ranks.critical_difference(*merits.shape) if len(names) > 1 else None,
    )


class Ranking:
    """Holm's correction runs over the tests of all conditions."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self.datasets = comparison, len(comparison.distinct("dataset"))
        conditions: dict[int, list[Json]] = {}
        for row in comparison.rows if self.datasets > 1 else ():
            conditions.setdefault(row["condition"], []).append(row)
        contests = (_contest(comparison, rows, self.datasets) for rows in conditions.values())
        self.contests = list(filter(None, contests))
        self.rows = [row for contest in self.contests for row in contest.rows]
        self.tested = [row for row in self.rows if row["p"] is not None]
        for row, p in zip(self.tested, holm([row["p"] for row in self.tested]), strict=True):
            row["p_holm"] = p

    def verdict(self, row: Json) -> str:
        if row["p_holm"] is None:
            return ""
        if row["p_holm"] >= LEVEL:
            return "too few data sets" if self._too_few() else "not different"
        return "better" if row["signed_rank"] > 0 else "worse"

    def table(self) -> list[list[str]]:
        """For people, with its header first."""
        header = ["Variant", "Mean rank", "Wins", "Ties", "Losses", "p (Holm)", "Verdict"]
        table = [[*self._comparison.crossed, *header]]
        for contest in self.contests:
            for row in contest.rows:
                own = [""] * 4
                if row["p_holm"] is not None:
                    own = [
                        *(str(row[key]) for key in ("wins", "ties", "losses")),
                        p_value(row["p_holm"]),
                    ]
                place = [*map(value_text, contest.values.values()), row["variant"]]
                table.append([*place, f"{row['mean_rank']:.2f}", *own, self.verdict(row)])
        return table

    def friedman(self) -> list[Json]:
        return [
            contest.values | dict(zip(("statistic", "p"), contest.friedman, strict=True))
            for contest in self.contests
            if contest.friedman
        ]

    def _conditions(self, names: list[str]) -> str:
        if len(names) == len(self.contests) > 1:
            return "every condition"
        return " and ".join(names) if len(names) < 3 else f"{len(names):,} conditions"

    def _leaders(self) -> str:
        places: dict[str, list[str]] = {}
        for contest in self.contests:
            names = ["the base" if name == BASE else name for name in contest.leaders]
            who = f"{format_list(names, 3, 100)} {'share' if names[1:] else 'has'}"
            places.setdefault(who, []).append(contest.name)
        if len(places) > 4:
            return "which variant ranks best changes with the condition"
        if len(places) == 1:
            return f"{next(iter(places))} the best mean rank" + " under every condition" * (
                len(self.contests) > 1
            )
        return "; ".join(
            f"{who} {'it' if number else 'the best mean rank'} under {self._conditions(conditions)}"
            for number, (who, conditions) in enumerate(places.items())
        )

    def _too_few(self) -> str:
        alone, needed = ranks.fewest_datasets(1), ranks.fewest_datasets(len(self.tested))
        if self.datasets >= needed:
            return ""
        corrected = f", or under {needed} after Holm's correction for {len(self.tested):,} tests"
        return (
            f"Wilcoxon's test cannot reach {LEVEL} with under {alone} data sets"
            f"{corrected * (needed > alone)}, so it shows no difference here."
        )

    def answer(self) -> str:
        """It needs some `tested` rows."""
        differing: dict[str, list[str]] = {}
        for contest in self.contests:
            for row in contest.rows:
                if (verdict := self.verdict(row)) in ("better", "worse"):
                    differing.setdefault(f"{row['variant']} is {verdict}", []).append(contest.name)
        if differing:
            said = [
                text + f" under {self._conditions(names)}" * bool(names[0])
                for text, names in differing.items()
            ]
            more = f"; and {len(said) - 6:,} more differ" * (len(said) > 6)
            tested = f"Against the base, by Wilcoxon's test, {'; '.join(said[:6])}{more}."
        else:
            tested = self._too_few() or "By Wilcoxon's test, no variant differs from the base."
        return f"Over {format_count(self.datasets, 'data set')}, {self._leaders()}. {tested}"
