"""Rendering `report.html`, which is one file that needs no network."""

import base64
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from knnlab.finding import Finding
from knnlab.report.comparison_text import (
    describe_compared_score,
    group_findings,
    tabulate_comparison,
)
from knnlab.report.figures.saving import MISSING_FONT
from knnlab.report.figures.style import DPI
from knnlab.report.finding_titles import get_title
from knnlab.report.formatting import format_number
from knnlab.report.glossary import define_terms, list_answer_terms
from knnlab.report.sections import add_contents
from knnlab.report.sentences import fill, join_clauses, join_sentences, translate
from knnlab.store.files import Json
from knnlab.text.phrases import shorten
from knnlab.text.translation import get_catalogue

# These are compiled only if a page needs them, as that takes some 10 ms for each.
_RARE_TEMPLATES = (
    "why.html",
    "overview.html",
    "section_scores.html",
    "section_fit.html",
    "section_labels.html",
)
_LONGEST_NAME = 300
_FILES_WRITTEN_LATER = ("summary.json", "summary.txt", "config.yaml", "provenance.json")
# An option of `knnlab run`, whose value is either quoted for a shell or ends at punctuation.
_OPTION = re.compile(r"""(--set (?:'[^']*'(?:"'"'[^']*')*|[^\s;；。，]*[^\s;；。，.]))""")
_NAMED_TABLE = re.compile(r"(?<!\S)(?:removed|ablation)\.csv\b")
_WIDTH_IN_PNG_HEADER = slice(16, 20)
_SVG_PARTS_FOR_A_FILE = re.compile(r"<(metadata|style)\b.*?</\1>", re.DOTALL)
_SVG_TAG = re.compile(r"<[^>]+>")
_START_OF_SVG_ID = re.compile(r'\bid="|href="#|url\(#')


@dataclass(frozen=True)
class _EmbeddedFigure:
    """A figure's width in `inches`, and either its `base64_png` or its inline `svg` element."""

    inches: float
    base64_png: str = ""
    svg: Markup | None = None


def _embed_figure(png_file: Path, lacks_font: bool) -> _EmbeddedFigure:
    """Embed the PNG, or if that shows boxes, the SVG beside it, whose text the browser draws."""
    png = png_file.read_bytes()
    inches = round(int.from_bytes(png[_WIDTH_IN_PNG_HEADER]) / DPI, 2)
    if lacks_font:
        return _EmbeddedFigure(inches, svg=_load_inline_svg(png_file.with_suffix(".svg")))
    return _EmbeddedFigure(inches, base64_png=base64.b64encode(png).decode())


def _load_inline_svg(file: Path) -> Markup:
    """Return a figure's <svg> element, with no style or id that could affect another figure."""
    document = file.read_text(encoding="utf-8")
    element = _SVG_PARTS_FOR_A_FILE.sub("", document[document.index("<svg") :])
    prefixed = rf"\g<0>{file.stem}-"
    return Markup(_SVG_TAG.sub(lambda tag: _START_OF_SVG_ID.sub(prefixed, tag[0]), element))


def _mark_up_options(text: str) -> Markup:
    """Return the escaped text, with each option to paste set as code."""
    pieces = _OPTION.split(text)  # Every second piece is an option.
    pieces[1::2] = [Markup("<code>{}</code>").format(option) for option in pieces[1::2]]
    return Markup().join(pieces)


def _link_files(text: str) -> Markup:
    """Return the escaped text, with a link for each published table that a sentence may name."""
    return Markup(_NAMED_TABLE.sub(r'<a href="\g<0>">\g<0></a>', str(escape(text))))


def _fill_markup(template: str, /, **fields: object) -> Markup:
    """Fill in a template's sentence, which may hold tags. The fields are escaped."""
    return Markup(fill(template, **{name: str(escape(value)) for name, value in fields.items()}))


def _compile_templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "shorten": shorten,
        "printable": partial(shorten, width=_LONGEST_NAME),
        "thousands": "{:,}".format,
        "number": format,
        "score": lambda value, name: format_number(name, value),
        "with_options": _mark_up_options,
        "with_links": _link_files,
        "finding_title": get_title,
        "translate": translate,
        "join_clauses": join_clauses,
        "join_sentences": lambda text: Markup(join_sentences(text.split("\n"))),
    }
    environment.globals |= {
        "fill": _fill_markup,
        "translate": translate,
        "link": Markup('<a href="{0}">{0}</a>').format,
        "get_catalogue": get_catalogue,
        "describe_compared_score": describe_compared_score,
        "group_findings": group_findings,
        "tabulate_comparison": partial(tabulate_comparison, name_finding=get_title),
        "define_terms": define_terms,
        "list_answer_terms": list_answer_terms,
    }
    for name in environment.list_templates(extensions=["html", "css"]):
        if name not in _RARE_TEMPLATES:
            environment.get_template(name)
    return environment


_TEMPLATES = _compile_templates()  # On import, which a local run does ahead of time.


def render_template(template: str, **values: object) -> str:
    """Fill a template with the values, and nothing else."""
    return _TEMPLATES.get_template(template).render(**values)


def render_page(
    template: str,
    folder: Path,
    provenance: Json,
    other_files: list[str],
    findings: list[Finding],
    **values: object,
) -> str:
    """Fill a template with the values.

    The page embeds the figures in the `folder`, and links to its files and to the `other_files`
    that will be published beside them.
    """
    seconds_by_step: dict[str, float] = defaultdict(float)
    for step in provenance["steps"]:
        seconds_by_step[step["step"]] += step["seconds"]
    files = {*(file.name for file in folder.iterdir()), *_FILES_WRITTEN_LATER, *other_files}
    lacks_font = any(finding.code == MISSING_FONT for finding in findings)
    page = _TEMPLATES.get_template(template).render(
        findings=findings,
        provenance=provenance,
        data_files=[(Path(path).name, digest) for path, digest in provenance["data"].items()],
        files=sorted(files),
        seconds_by_step=seconds_by_step,
        figures={png.stem: _embed_figure(png, lacks_font) for png in folder.glob("*.png")},
        **values,
    )
    # A browser shows a line break as a space, which does not belong after a Chinese full stop.
    return add_contents(page.replace("。\n", "。"))
