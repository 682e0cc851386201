"""`ablation.tex`: the ablation as tables for a paper."""

import re
from itertools import groupby

from knnlab.constants import LEVEL
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import Comparison, value_text
from knnlab.store.files import Json
from knnlab.text.phrases import make_printable

_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
}
_ESCAPES = str.maketrans(_WORDS | {c: f"\\{c}" for c in "&%$#_{}"} | {c: f"{{{c}}}" for c in "[]*"})
_MARKS = {"better": r"\uparrow", "worse": r"\downarrow"}
_LINE_WIDTH, _MOST_LINES = 84, 40  # In characters and lines of a small table on an article's page.
_PREFACE = (
    "% Needs \\usepackage{booktabs}. Names outside the Latin script need XeLaTeX or LuaLaTeX.\n"
)


def text(name: str) -> str:
    """LaTeX that prints just that."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", make_printable(name).translate(_ESCAPES))


def _scores(comparison: Comparison, rows: list[Json]) -> dict[str, str]:
    """Each variant's cell, for one data set under one condition."""
    shown = [row for row in rows if row["score"] is not None]
    sign, cells = SCORES[comparison.score].sign, {}
    alike = [row for row in shown if row["measured_on"] == rows[0]["measured_on"]]
    best = max((round(sign * row["score"], 12) for row in alike), default=None)
    for row in shown:
        cell = f"{row['score']:.3f}"
        if alike[1:] and row in alike and round(sign * row["score"], 12) == best:
            cell = rf"\textbf{{{cell}}}"
        mark = _MARKS.get(comparison.verdict(row), r"\mathrm{cv}" * (row["measured_on"] == "cv"))
        cells[row["variant"]] = cell + rf"\rlap{{$^{{{mark}}}$}}" * bool(mark)
    return cells


def _caption(comparison: Comparison) -> str:
    caption = f"Test {text(comparison.words)}."
    if len(comparison.distinct("variant")) > 1:
        scope = {"data set": comparison.distinct("dataset")[1:], "condition": comparison.crossed}
        each = " and ".join(word for word, present in scope.items() if present)
        caption += f" The best{f' for each {each}' * bool(each)} is in bold."
    if any("p_holm" in row for row in comparison.rows):
        caption += (
            r" $\uparrow$ and $\downarrow$ mark a variant that is better or worse than the base"
            f" (paired test, $p < {LEVEL}$ after Holm's correction)."
        )
    if "cv" in comparison.distinct("measured_on"):
        caption += r" $^{\mathrm{cv}}$ marks a cross-validated score, where there was no test set."
    return caption


def _table(caption: str, header: list[str], lines: list[list[str]], kinds: str, ruled: int) -> str:
    """A line stands between rows that differ in the first `ruled` columns."""
    blocks = (
        "".join(" & ".join(line) + " \\\\\n" for line in block)
        for _, block in groupby(lines, lambda line: line[:ruled])
    )
    return (
        f"\\begin{{table}}\n\\centering\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n"
        f"\\caption{{{caption}}}\\smallskip\n"
        f"\\begin{{tabular}}{{{kinds}}}\n\\toprule\n{' & '.join(header)} \\\\\n\\midrule\n"
        + "\\midrule\n".join(blocks)
        + "\\bottomrule\n\\end{tabular}\n\\end{table}\n"
    )


def _kinds(widths: list[int]) -> str:
    """Of the columns of names: the longest wrap, so that the table keeps to the page."""
    room = (_LINE_WIDTH - 10) // len(widths)
    fits = sum(widths) + 2 * len(widths) <= _LINE_WIDTH - 10
    return "".join("l" if fits or own <= room else f"p{{{room * 0.45:.0f}em}}" for own in widths)


def render(comparison: Comparison) -> bytes:
    """The variants are columns if they fit across the page, and else rows."""
    variants, several = comparison.distinct("variant"), len(comparison.distinct("dataset")) > 1
    header, places, scores = ["Data set"] * several + comparison.crossed, [], []
    for (name, _), some in groupby(comparison.rows, lambda row: (row["dataset"], row["condition"])):
        rows = list(some)
        values = [value_text(rows[0]["values"][key]) for key in comparison.crossed]
        places.append([name] * several + values)
        scores.append(_scores(comparison, rows))
    widths = [max(map(len, column)) for column in zip(header, *places, strict=True)]
    titles = variants if variants[1:] else ["Score"]
    if places[1:] and sum(max(5, own) + 2 for own in [*widths, *map(len, titles)]) <= _LINE_WIDTH:
        kinds, ruled = "l" * len(header) + "r" * len(titles), int(len(header) > 1)
        lines = [
            [*map(text, place), *(own.get(name, "") for name in variants)]
            for place, own in zip(places, scores, strict=True)
        ]
    else:
        kinds, ruled = _kinds([*widths, max(map(len, variants))]) + "r", len(header)
        titles = ["Variant", "Score"]
        lines = [
            [*map(text, [*place, name]), cell]
            for place, own in zip(places, scores, strict=True)
            for name, cell in own.items()
        ]
    header, caption = list(map(text, header + titles)), _caption(comparison)
    block = max(1, len(lines) // len(places))
    step = _MOST_LINES // block * block or _MOST_LINES
    tables = (
        _table(caption + " Continued." * bool(i), header, lines[i : i + step], kinds, ruled)
        for i in range(0, len(lines) or 1, step)
    )
    return (_PREFACE + "\\clearpage\n".join(tables)).encode()
