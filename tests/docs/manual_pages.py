"""Reading a page of the manual, and doing what it tells its reader to do.

CONTRIBUTING.md lists the kinds of block and the comments that a page may have.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from knnlab.config.load import read_file, validate

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "README.zh.md",
    ROOT / "docs/tutorial.md",
    ROOT / "docs/matlab.md",
    *sorted((ROOT / "docs/guides").glob("*.md")),
]
ENCODERS_GUIDE = ROOT / "docs/guides/encoders.md"  # It needs the extra encoders.

_BLOCK = re.compile(
    r"^(?:<!-- (?P<directive>not run|file|save as): (?P<argument>[^\n]+) -->\n)?"
    r"```(?P<language>\w*)\n(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
_PICTURE = re.compile(r"<!-- picture: (?P<source>\S+) -->\n!\[[^\]]+\]\((?P<target>[^)]+)\)")
_FILE_NAME = re.compile(r"# (Snakefile|[\w-]+\.(?:yaml|py))\n")
_SECONDS_PER_BLOCK = 600
# A page's Python blocks share their variables, as the cells of a notebook do.
_END_OF_OUTPUT = "--- end of the block's output ---"
_PYTHON_SESSION = f"""
import ast, sys
variables = {{"__name__": "__main__"}}
for line in sys.stdin:
    exec(ast.literal_eval(line), variables)
    print("\\n{_END_OF_OUTPUT}", flush=True)
"""


@dataclass(frozen=True)
class Block:
    """A fenced block. `directive` and `argument` are those of the comment above it, if any."""

    line: int
    language: str
    code: str
    directive: str | None
    argument: str | None


@dataclass(frozen=True)
class Picture:
    """An image at `target`, made from `source`: a PNG file, or a report and perhaps a #section."""

    line: int
    source: str
    target: Path


def parse_page(page):
    """Return the page's blocks and pictures, in order."""
    text = page.read_text(encoding="utf-8")

    def find_line(match):
        return text.count("\n", 0, match.start()) + 1

    blocks = [Block(find_line(match), **match.groupdict()) for match in _BLOCK.finditer(text)]
    n_fences = len(re.findall(r"```|~~~", text))
    assert n_fences == 2 * len(blocks), f"{page.name} has a block that is indented or not closed"
    pictures = [
        Picture(find_line(match), match["source"], page.parent / match["target"])
        for match in _PICTURE.finditer(text)
    ]
    n_images = len(re.findall(r"!\[|<img", text))
    assert n_images == len(pictures), f"{page.name} has an image without a picture comment"
    return sorted([*blocks, *pictures], key=lambda item: item.line)


def is_quoted_from(quotation, output):
    """Return whether the output has the quoted words in order, where ... stands for any text."""
    passages = [r"\s+".join(map(re.escape, passage.split())) for passage in quotation.split("...")]
    pattern = ".*?".join(passages)
    return any(passages) and bool(re.search(rf"(?<!\S){pattern}(?!\S)", output, re.DOTALL))


class Reader:
    """Follows one page in an empty folder, beside which `knnlab` is a link to the source."""

    def __init__(self, scratch):
        (scratch / "knnlab").symlink_to(ROOT)
        self.folder = scratch / "page"
        self.folder.mkdir()
        self.output = ""
        self._scratch = scratch
        self._python = None
        self._environment = os.environ | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "MPLBACKEND": "agg",
            "PYTHONUNBUFFERED": "1",
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self._python:
            self._python.communicate()

    def follow(self, item):
        """Run, write or check one block or picture, and raise AssertionError if that fails."""
        if isinstance(item, Picture):
            self._check_picture(item)
        elif item.directive == "not run":
            return
        elif item.directive == "file":
            self._check_quotation(item, (self.folder / item.argument).read_text("utf-8-sig"))
        elif item.directive == "save as":
            (self.folder / item.argument).write_text(item.code, encoding="utf-8")
        elif name := _FILE_NAME.match(item.code):
            (self.folder / name[1]).write_text(item.code, encoding="utf-8")
        elif item.language == "yaml":
            self._validate_config(item)
        elif item.language == "sh":
            self._run_shell(item)
        elif item.language == "python":
            self._run_python(item)
        elif item.language == "text":
            self._check_quotation(item, self.output)
        else:
            raise AssertionError(f"line {item.line}: a {item.language!r} block cannot be run")

    def _check_picture(self, picture):
        file, _, section = picture.source.partition("#")
        source = self.folder / file
        assert source.is_file(), f"line {picture.line}: nothing has written {file}"
        if section:
            is_present = f'id="{section}"' in source.read_text(encoding="utf-8")
            assert is_present, f"line {picture.line}: {file} has no section {section}"

    def _check_quotation(self, block, text):
        assert is_quoted_from(block.code, text), f"line {block.line} does not quote:\n{text}"

    def _validate_config(self, block):
        path = self._scratch / "fragment.yaml"
        path.write_text(block.code, encoding="utf-8")
        validate(read_file(path))

    def _run_shell(self, block):
        last_folder = self._scratch / "last-folder"
        process = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", f'{block.code}pwd > "$0"', last_folder],
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=_SECONDS_PER_BLOCK,
            check=False,
        )
        self.output = process.stdout
        assert process.returncode == 0, f"line {block.line} failed:\n{self.output}"
        self.folder = Path(last_folder.read_text(encoding="utf-8").strip())

    def _run_python(self, block):
        self._python = self._python or subprocess.Popen(
            [sys.executable, "-c", _PYTHON_SESSION],
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        print(ascii(block.code), file=self._python.stdin, flush=True)
        self.output = ""
        for line in self._python.stdout:
            if line.strip() == _END_OF_OUTPUT:
                return
            self.output += line
        raise AssertionError(f"line {block.line} failed:\n{self.output}")


def follow_page(page, scratch):
    """Do all that a page says, in a folder below `scratch`, and return the `Reader`."""
    with Reader(scratch) as reader:
        for item in parse_page(page):
            reader.follow(item)
    return reader
