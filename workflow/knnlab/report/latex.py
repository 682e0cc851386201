"""`ablation.tex`: the ablation as tables for a paper."""

import re
import textwrap
from dataclasses import replace

from knnlab.report.paper_table import PaperCell, PaperRow, PaperTable
from knnlab.report.sentences import fill, mark, translate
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
        "±": r"$\pm$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "†": r"\dag{}",
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: "{" + character + "}" for character in "[]*"},
    }
)
_START_OF_LIGATURE = re.compile(r"([-',])(?=\1)")
_PREFACE = mark(
    "% Needs \\usepackage{booktabs}. Names outside the Latin script need XeLaTeX or LuaLaTeX.\n"
)
# The sizes of a small table on an article's page, in characters and lines.
_PAGE_WIDTH = 84
_PAGE_LINES = 40
_COLUMN_GAP = 2
_WIDEST_TITLE = 16
_WIDEST_NAME = 30


def escape(text: str) -> str:
    """Return LaTeX that prints just that text."""
    return _START_OF_LIGATURE.sub(r"\1{}", make_printable(text).translate(_ESCAPES))


def render(table: PaperTable) -> bytes:
    """Return the file's content. A table that is too large for a page continues in further ones."""
    n_rows = sum(map(len, table.groups))
    if n_rows == 1 and len(_split_columns(table)) > 1:
        table = _transpose(table)
    pages: list[str] = []
    for columns in _split_columns(table):
        for groups in _split_rows(table.groups):
            caption = (
                fill("{caption} Continued.", caption=table.caption) if pages else table.caption
            )
            pages.append(_render_page(replace(table, caption=caption, groups=groups), columns))
    return (translate(_PREFACE) + "\\clearpage\n".join(pages)).encode()


def _transpose(table: PaperTable) -> PaperTable:
    """Turn a table of one row, so that its many methods run down the page."""
    ((row,),) = table.groups
    rows = [PaperRow([name], [cell]) for name, cell in zip(table.methods, row.cells, strict=True)]
    return PaperTable(table.caption, [fill("Method")], [", ".join(row.names)], [rows])


def _split_columns(table: PaperTable) -> list[list[int]]:
    """Return the positions of the methods on each page."""
    rows = [row for group in table.groups for row in group]
    name_columns = zip(table.name_columns, *(row.names for row in rows), strict=True)
    names_width = sum(
        min(_WIDEST_NAME, max(map(len, names))) + _COLUMN_GAP for names in name_columns
    )
    pages: list[list[int]] = [[]]
    used_width = names_width
    for column, method in enumerate(table.methods):
        cell_width = max(len(row.cells[column].text) for row in rows)
        width = max(cell_width, min(_WIDEST_TITLE, len(method))) + _COLUMN_GAP
        if pages[-1] and used_width + width > _PAGE_WIDTH:
            pages.append([])
            used_width = names_width
        pages[-1].append(column)
        used_width += width
    return pages


def _split_rows(groups: list[list[PaperRow]]) -> list[list[list[PaperRow]]]:
    """Return the groups of rows on each page. A group is cut only if no page could hold it."""
    pages: list[list[list[PaperRow]]] = [[]]
    for group in groups:
        for start in range(0, len(group), _PAGE_LINES):
            rows = group[start : start + _PAGE_LINES]
            # A lone row, such as that of the mean ranks, stays with the rows above it.
            if len(rows) > 1 and sum(map(len, pages[-1])) + len(rows) > _PAGE_LINES:
                pages.append([])
            pages[-1].append(rows)
    return pages


def _wrap(text: str, width: int, alignment: str) -> str:
    """Return a name as LaTeX, on several lines if it is long."""
    lines = [escape(line) for line in textwrap.wrap(make_printable(text), width)]
    if len(lines) < 2:
        return "".join(lines)
    return rf"\shortstack[{alignment}]{{" + r"\\".join(lines) + "}"


def _format_cell(cell: PaperCell) -> str:
    text = escape(cell.text)
    if cell.is_best:
        text = rf"\textbf{{{text}}}"
    # The mark takes no width, so that the scores stay aligned.
    return rf"{text}\rlap{{{escape(cell.mark)}}}" if cell.mark else text


def _render_page(table: PaperTable, columns: list[int]) -> str:
    header = [_wrap(title, _WIDEST_NAME, "l") for title in table.name_columns]
    header += [_wrap(table.methods[column], _WIDEST_TITLE, "r") for column in columns]
    source = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\caption{" + escape(table.caption) + r"}\smallskip",
        r"\begin{tabular}{" + "l" * len(table.name_columns) + "r" * len(columns) + "}",
        r"\toprule",
        " & ".join(header) + r" \\",
    ]
    for group in table.groups:
        source.append(r"\midrule")
        for row in group:
            cells = [_wrap(name, _WIDEST_NAME, "l") for name in row.names]
            cells += [_format_cell(row.cells[column]) for column in columns]
            source.append(" & ".join(cells) + r" \\")
    source += [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(source)
