"""Running many simulated studies of a scenario, and counting how its statistics fared."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import SHARED, join_cells
from benchmarks.simulation.other_targets import TargetScenario
from benchmarks.simulation.populations import RealTable
from benchmarks.simulation.scenarios import ScenarioName, get_scenario
from benchmarks.simulation.series import SeriesScenario
from benchmarks.simulation.study import Judgement, Scenario, judge, simulate

AnyScenario = Scenario | SeriesScenario | TargetScenario

STUDIES = int(os.environ.get("STUDIES", "1000"))
LEAST_COVERAGE = 0.92
MOST_FALSE_ALARMS = 0.07
_LEAST_GIVEN = 0.3  # A score that fewer studies get an interval for has too few to count.
COLUMNS = [
    *("rows", "kNN", "design", "interval given"),
    *("lowest coverage", "most false alarms", "median width"),
]


@dataclass(frozen=True)
class Rates:
    """How one score's statistics fared, over the share of studies that were `given` them.

    `relative_width` is the intervals' mean `width` over the least that would cover 95%. The last
    two are the shares of verdicts: false alarms if the variant is equal, and power if it is worse.
    """

    given: float
    coverage: float
    width: float
    relative_width: float
    called_different: float
    called_worse: float


def judge_study(scenario: Scenario, seed: int) -> list[Judgement | None]:
    """Simulate one study, and judge the statistics of each of the scenario's scores."""
    study = simulate(scenario, seed)
    return [judge(study, score, scenario.classifier.options) for score in scenario.scores]


def count_rates(scenario: AnyScenario, studies: list[list[Judgement | None]]) -> dict[str, Rates]:
    """Return the rates of each score for which enough of the studies got an interval."""
    rates = {}
    for score, judgements in zip(scenario.scores, zip(*studies, strict=True), strict=True):
        given = [judgement for judgement in judgements if judgement]
        if len(given) < _LEAST_GIVEN * len(studies):
            continue
        width = np.mean([judgement.width for judgement in given])
        needed_width = np.ptp(np.percentile([judgement.error for judgement in given], [2.5, 97.5]))
        rates[score] = Rates(
            given=len(given) / len(studies),
            coverage=np.mean([judgement.covers for judgement in given]),
            width=width,
            relative_width=width / needed_width,
            called_different=np.mean([judgement.verdict != "not different" for judgement in given]),
            called_worse=np.mean([judgement.verdict == "worse" for judgement in given]),
        )
    return rates


def measure(scenario: AnyScenario, judge_one: Callable = judge_study) -> dict[str, Rates]:
    """Simulate `STUDIES` studies on all cores, and return each score's rates."""
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        studies = pool.map(partial(judge_one, scenario), range(STUDIES), chunksize=25)
        return count_rates(scenario, list(studies))


def make_rows(names: list[ScenarioName]) -> Iterator[str]:
    """Yield a Markdown row with the `COLUMNS` for each scenario. A missed target is in bold."""
    for name in names:
        scenario = get_scenario(*name)
        population = scenario.population
        if isinstance(population, RealTable) and not (SHARED / population.file).exists():
            cells = [f"not measured: needs {population.file}", "", "", ""]
        else:
            cells = format_cells(measure(scenario))
        yield join_cells(*name, *cells)


def format_cells(rates: dict[str, Rates]) -> list[str]:
    """Return the last four of the `COLUMNS`, each for the score that fared worst."""
    if not rates:
        return ["seldom or never", "", "", ""]
    least_covered = min(rates, key=lambda score: rates[score].coverage)
    most_alarming = max(rates, key=lambda score: rates[score].called_different)
    coverage = rates[least_covered].coverage
    false_alarms = rates[most_alarming].called_different
    return [
        f"{max(of_score.given for of_score in rates.values()):.0%}",
        _format_rate(coverage, least_covered, is_met=coverage >= LEAST_COVERAGE),
        _format_rate(false_alarms, most_alarming, is_met=false_alarms <= MOST_FALSE_ALARMS),
        f"{np.median([of_score.relative_width for of_score in rates.values()]):.1f}x",
    ]


def _format_rate(rate: float, score: str, is_met: bool) -> str:
    return f"{rate:.1%} ({score})" if is_met else f"**{rate:.1%}** ({score})"
