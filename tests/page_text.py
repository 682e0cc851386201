"""Reading a published page in tests."""

import html
import re
from pathlib import Path


def read_page(name="demo"):
    return Path("results", name, "report.html").read_text(encoding="utf-8")


def words(section, name="demo"):
    """Return a section's text without its tags, or "" if the page has no such section."""
    match = re.search(f'<section id="{section}">(.*?)</section>', read_page(name), re.DOTALL)
    return " ".join(html.unescape(re.sub("<.*?>", "", match[1])).split()) if match else ""
