"""`ablation.tex`: the ablation as tables for a paper."""

import re
from dataclasses import dataclass
from itertools import groupby

from knnlab.constants import LEVEL
from knnlab.methods.scores import SCORES
from knnlab.report.comparison import Comparison, ExperimentRow, Verdict
from knnlab.report.comparison_text import describe_compared_score
from knnlab.report.formatting import format_number, format_value
from knnlab.report.sentences import fill
from knnlab.report.text_table import DATASET_COLUMN, SCORE_COLUMN, VARIANT_COLUMN
from knnlab.text.phrases import make_printable

_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\texttt{\char18}",
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: "{" + character + "}" for character in "[]*"},
    }
)
_START_OF_LIGATURE = re.compile(r"([-',])(?=\1)")
_ARROWS = {Verdict.BETTER: r"\uparrow", Verdict.WORSE: r"\downarrow"}
_CV_SUPERSCRIPT = r"\mathrm{cv}"
_PREFACE = (
    "% Needs \\usepackage{booktabs}. Names outside the Latin script need XeLaTeX or LuaLaTeX.\n"
)
_DIGITS = 12  # Scores that differ beyond these are equal in exact arithmetic.
# The sizes of a small table on an article's page, in characters and lines.
_PAGE_WIDTH = 84
_PAGE_LINES = 40
_SCORE_WIDTH = 5
_COLUMN_GAP = 2
_WIDTH_FOR_NAMES = _PAGE_WIDTH - 10
_EM_PER_CHARACTER = 0.45


@dataclass(frozen=True)
class _Block:
    """One data set under one condition: the `names` that say which, and each variant's cell."""

    names: list[str]
    cells: dict[str, str]


@dataclass(frozen=True)
class _Layout:
    """A table's `header` and `lines`, and its `column_spec` for the tabular environment.

    A rule stands between lines that differ in their first `n_grouping_columns` cells.
    """

    header: list[str]
    lines: list[list[str]]
    column_spec: str
    n_grouping_columns: int


def escape(text: str) -> str:
    """Return LaTeX that prints just that text."""
    return _START_OF_LIGATURE.sub(r"\1{}", make_printable(text).translate(_ESCAPES))


def render(comparison: Comparison) -> bytes:
    """Return the file's content. A table that is too long for a page continues in further ones."""
    blocks = _list_blocks(comparison)
    layout = _lay_out(comparison, blocks)
    lines_per_block = max(1, len(layout.lines) // len(blocks))
    lines_per_page = _PAGE_LINES // lines_per_block * lines_per_block or _PAGE_LINES
    caption = _compose_caption(comparison)
    tables = []
    for start in range(0, len(layout.lines) or 1, lines_per_page):
        page_caption = fill("{caption} Continued.", caption=caption) if start else caption
        lines = layout.lines[start : start + lines_per_page]
        tables.append(_render_table(layout, lines, page_caption))
    return (_PREFACE + "\\clearpage\n".join(tables)).encode()


def _list_blocks(comparison: Comparison) -> list[_Block]:
    has_datasets = len(comparison.datasets) > 1
    blocks = []
    for _, group in groupby(comparison.rows, lambda row: (row.dataset, row.condition)):
        rows = list(group)
        names = [rows[0].dataset] if has_datasets else []
        names += [format_value(rows[0].values[key]) for key in comparison.crossed]
        blocks.append(_Block(names, _format_scores(comparison, rows)))
    return blocks


def _format_scores(comparison: Comparison, rows: list[ExperimentRow]) -> dict[str, str]:
    """Return each variant's cell. The best of those measured as the base was is in bold."""
    sign = SCORES[rows[0].score_name].sign
    merits = {
        row.variant: round(sign * row.score, _DIGITS)
        for row in rows
        if row.score is not None and row.measured_on == rows[0].measured_on
    }
    cells = {}
    for row in rows:
        if row.score is None:
            continue
        cell = format_number(row.score_name, row.score)
        if len(merits) > 1 and merits.get(row.variant) == max(merits.values()):
            cell = rf"\textbf{{{cell}}}"
        verdict = comparison.judge(row)
        if verdict in _ARROWS:
            cell += _make_superscript(_ARROWS[verdict])
        elif row.measured_on == "cv":
            cell += _make_superscript(_CV_SUPERSCRIPT)
        cells[row.variant] = cell
    return cells


def _make_superscript(symbol: str) -> str:
    """Return a superscript that takes no width, so that the scores stay aligned."""
    return r"\rlap{$^{" + symbol + "}$}"


def _lay_out(comparison: Comparison, blocks: list[_Block]) -> _Layout:
    """Make the variants columns if they fit across the page, and otherwise lines."""
    variants = comparison.variants
    header = [DATASET_COLUMN.title] if len(comparison.datasets) > 1 else []
    header += comparison.crossed
    name_columns = zip(header, *(block.names for block in blocks), strict=True)
    widths = [max(map(len, column)) for column in name_columns]

    titles = variants if len(variants) > 1 else [SCORE_COLUMN.title]
    all_widths = [*widths, *map(len, titles)]
    total_width = sum(max(_SCORE_WIDTH, width) + _COLUMN_GAP for width in all_widths)
    if len(blocks) > 1 and total_width <= _PAGE_WIDTH:
        lines = [
            [*map(escape, block.names), *(block.cells.get(name, "") for name in variants)]
            for block in blocks
        ]
        column_spec = "l" * len(header) + "r" * len(titles)
        return _Layout(header + titles, lines, column_spec, 1 if len(header) > 1 else 0)

    lines = [
        [*map(escape, block.names), escape(variant), cell]
        for block in blocks
        for variant, cell in block.cells.items()
    ]
    column_spec = _specify_name_columns([*widths, max(map(len, variants))]) + "r"
    titles = [VARIANT_COLUMN.title, SCORE_COLUMN.title]
    return _Layout(header + titles, lines, column_spec, len(header))


def _specify_name_columns(widths: list[int]) -> str:
    """Return the specification of columns of names. The longest wrap, to keep to the page."""
    if sum(widths) + _COLUMN_GAP * len(widths) <= _WIDTH_FOR_NAMES:
        return "l" * len(widths)
    fair_width = _WIDTH_FOR_NAMES // len(widths)
    wrapping = f"p{{{fair_width * _EM_PER_CHARACTER:.0f}em}}"
    return "".join("l" if width <= fair_width else wrapping for width in widths)


def _compose_caption(comparison: Comparison) -> str:
    sentences = [fill("Test {score}.", score=escape(describe_compared_score(comparison)))]
    if len(comparison.variants) > 1:
        has_datasets = len(comparison.datasets) > 1
        if has_datasets and comparison.crossed:
            template = "The best for each data set and condition is in bold."
        elif has_datasets:
            template = "The best for each data set is in bold."
        elif comparison.crossed:
            template = "The best for each condition is in bold."
        else:
            template = "The best is in bold."
        sentences.append(fill(template))
    if comparison.has_tests:
        sentences.append(
            fill(
                "${up}$ and ${down}$ mark a variant that is better or worse than the base (paired "
                "test, $p < {level}$ after Holm's correction).",
                up=_ARROWS[Verdict.BETTER],
                down=_ARROWS[Verdict.WORSE],
                level=LEVEL,
            )
        )
    if "cv" in comparison.measured_on:
        template = "{symbol} marks a cross-validated score, where there was no test set."
        sentences.append(fill(template, symbol="$^{" + _CV_SUPERSCRIPT + "}$"))
    return " ".join(sentences)


def _render_table(layout: _Layout, lines: list[list[str]], caption: str) -> str:
    source = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\caption{" + caption + r"}\smallskip",
        r"\begin{tabular}{" + layout.column_spec + "}",
        r"\toprule",
        " & ".join(map(escape, layout.header)) + r" \\",
    ]
    for _, group in groupby(lines, lambda line: line[: layout.n_grouping_columns]):
        source.append(r"\midrule")
        source += [" & ".join(line) + r" \\" for line in group]
    if not lines:
        source.append(r"\midrule")
    source += [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(source)
