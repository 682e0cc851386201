"""Editing a finished page by its sections."""

import re
from collections.abc import Container

_SECTION = re.compile(r'<section id="(?P<name>\w+)">.*?</section>\s*', re.DOTALL)
_HEADING = re.compile(r"<h2>(?P<title>.*?)</h2>")
_CONTENTS = re.compile(r"<nav>.*?</nav>", re.DOTALL)
_QUOTED_CELL = re.compile("«.*?»", re.DOTALL)


def hide_quoted_cells(text: str) -> str:
    """Return the text without the cells of single rows that its findings quote."""
    return _QUOTED_CELL.sub("«…»", text)


def add_contents(page: str) -> str:
    """Return the page with a link in its <nav> to each section that has a heading."""
    links = []
    for section in _SECTION.finditer(page):
        heading = _HEADING.search(section.group())
        if heading:
            links.append(f'<a href="#{section["name"]}">{heading["title"]}</a>\n')
    contents = f"<nav>\n{''.join(links)}</nav>"
    return _CONTENTS.sub(lambda _: contents, page, count=1)  # A string's backslashes would be read.


def keep_sections(page: str, names: Container[str], note: str) -> str:
    """Return the page with nothing in its body but the sections of those names, and the note."""
    head = page[: page.index("<main>")]
    kept = "".join(
        section.group() for section in _SECTION.finditer(page) if section["name"] in names
    )
    return add_contents(
        f'{head}<main>\n{kept}<p class="note">{note}</p>\n</main>\n</body>\n</html>\n'
    )
