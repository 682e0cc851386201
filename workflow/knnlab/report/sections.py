"""A page as a row of sections, from which its contents are made."""

import re
from collections.abc import Container

_SECTION = re.compile(r'<section id="(\w+)">.*?</section>\s*', re.DOTALL)
_HEADING, _CONTENTS = re.compile(r"<h2>(.*?)</h2>"), re.compile(r"<nav>.*?</nav>", re.DOTALL)


def with_contents(page: str) -> str:
    """With a link to each section in its <nav>."""
    headings = ((own[1], _HEADING.search(own[0])) for own in _SECTION.finditer(page))
    links = "".join(f'<a href="#{name}">{own[1]}</a>\n' for name, own in headings if own)
    return _CONTENTS.sub(lambda _: f"<nav>\n{links}</nav>", page, count=1)


def only(page: str, names: Container[str], note: str) -> str:
    """With nothing in its body but the sections of those names, and the note."""
    head = page[: page.index("<main>")]
    kept = "".join(own[0] for own in _SECTION.finditer(page) if own[1] in names)
    return with_contents(
        f'{head}<main>\n{kept}<p class="note">{note}</p>\n</main>\n</body>\n</html>\n'
    )
