"""The part of the page in which any prediction can be found, and opened beside its neighbours.

This package gathers the data, and `templates/explorer.js` shows it.
"""

import base64
import hashlib
from dataclasses import dataclass
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from knnlab.report.explorer import cases, regions, wording
from knnlab.report.explorer.rows import RowPacker
from knnlab.report.results import Results

_SCRIPT = (Path(__file__).parent.parent / "templates" / "explorer.js").read_text(encoding="utf-8")
# The page's Content-Security-Policy lets no other script run.
SCRIPT_DIGEST = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
_MOST_BYTES = 6_000_000  # The figures and the rest of the page take 1 to 3 MB.


@dataclass(frozen=True)
class Explorer:
    """The explorer's `data` as JSON, its `script`, and sentences on what it has `left_out`."""

    data: Markup
    script: Markup
    left_out: list[str]
    has_cases: bool
    has_regions: bool


def build_explorer(results: Results) -> Explorer | None:
    """Return the explorer, or None if there are no predictions or regions to show."""
    packer = RowPacker(results)
    all_lists = cases.collect_lists(results)
    lists = cases.keep_within(all_lists, packer.estimate_bytes(), _MOST_BYTES)
    maps = regions.predict_regions(results)
    if not (lists or maps):
        return None
    rows = cases.find_rows(lists)
    data = {
        "task": results.task,
        "words": wording.get_words(results),
        "rows": packer.pack(rows),
        "lists": [cases.pack(each, rows, results) for each in lists],
        "regions": maps,
    }
    return Explorer(
        htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False),
        Markup(_SCRIPT),
        wording.describe_left_out(results, all_lists, lists),
        has_cases=bool(lists),
        has_regions=maps is not None,
    )
