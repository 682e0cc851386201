"""Bad input names the file, the place and the fix."""

import gzip
import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from knnlab import KnnlabError, limits
from knnlab.io.readers import text_file
from tables import read, read_later, save_file

GOOD = "width,height,kind\n" + "".join(f"{i * 7 % 10}.5,{i * i},{'ab'[i % 2]}\n" for i in range(24))
HEADLESS = GOOD.partition("\n")[2]


def pickled():
    np.save(buffer := io.BytesIO(), np.array([[1, "a"]], dtype=object))
    return buffer.getvalue()


CASES = {
    "empty": ("", {}, "the file is empty"),
    "only blanks": (" \n,,\n", {}, "the file is empty"),
    "header alone": ("width,height,kind\n", {}, "a header but no rows"),
    "short row": (GOOD + "1,a\n", {}, r"row 25 \(line 26\) has 2 cells.*3 columns. Correct"),
    "long row": (GOOD + "1,2,3,a\n", {}, r"row 25 \(line 26\) has 4 cells"),
    "short first row": ("1,a\n" + HEADLESS, {}, r"row 1 \(line 1\) has 2 cells"),
    "much too short first row": (
        "1,a\n" + "1,2,3,4,a\n5,6,7,8,b\n" * 4,
        {},
        "row 1 .* has 2 cells",
    ),
    "long header": ("w,h,d,k\n" + HEADLESS, {}, "has 3 cells, but the table has 4"),
    "short header": ("w,k\n" + HEADLESS, {}, "has 2 names, but line"),
    "typo": (GOOD + "1.o,2,a\n", {}, r"row 25.*column width: '1.o' is not a number.*data.missing"),
    "typo in the first row": ("1.o,2,a\n" + HEADLESS, {}, r"row 1, column column_1: '1.o'"),
    "header or typo": (
        "abc,2,3,0\n" + "1,2,3,0\n4,5,6,1\n" * 4,
        {},
        r"line 1 \(abc, 2.*data.header",
    ),
    "other decimal mark": (GOOD + '"1,5",2,a\n', {}, "'1,5' is not a number"),
    "thousands or fraction": ("x;k\n1,234;a\n2,500;b\n", {}, "'1,234' could be.*data.decimal"),
    "infinite": (GOOD + "1,-inf,a\n", {}, r"row 25.*column height: '-inf' is infinite"),
    "huge": (GOOD + "1,-1.7e308,a\n", {}, r"row 25.*column height: '-1.7e308' is over 1e\+300"),
    "a first row of words": (
        "w,h,k\nlow,n.d.,1\n" + "1,2,0\n3,4,1\n" * 9,
        {},
        "row 1 .*'low' is not",
    ),
    "joined in another order": (
        GOOD + "height,width,kind\n" + HEADLESS,
        {},
        "line 26 is the header",
    ),
    "other bytes": (bytes(range(256)), {}, "it is not text(?!.*encoding)"),
    "overflow": (GOOD + "1,1e999,a\n", {}, "is infinite"),
    "totals": (
        "id," + GOOD.replace("\n", "\nx,")[:-2] + "Total,99,99,a\n",
        {},
        "row 25.*line of totals",
    ),
    "years or data": ("2019,2020,kind\n" + HEADLESS, {}, "could be a header.*data.header"),
    "words in the first row": ("w,h,k\nnone,none,a\n" + HEADLESS, {}, "row 1.*'none' is not a"),
    "short row under an unnamed column": ("w,h,\n" + HEADLESS + "1,2\n", {}, "row 25.*2 cells"),
    "open quote": (GOOD + '1,2,"a\n3,4,b\n', {}, "line 26 opens a quote"),
    "one class": (GOOD.replace(",b", ",a"), {}, "kind has only one class.*data.label"),
    "measurements": (
        GOOD,
        {"drop": ["kind"], "task": "classification"},
        r"\(height\) has 24 different values in 24 rows.*kind \(2 values\)",
    ),
    "fractions": ("a,b\n1,0.5\n2,0.7\n", {}, "holds fractions.*data.label"),
    "text first": (
        "A,1,2\nB,3,1\nA,5,1\nB,2,2\n",
        {},
        "column_1 is the only text column.*data.label",
    ),
    "two labels": ("x,class,target\n1,a,b\n2,b,a\n", {}, "class and target could each be"),
    "unknown column": (
        GOOD,
        {"drop": ["hieght"]},
        "data.drop names the column hieght.*Did you mean height",
    ),
    "position": (GOOD, {"label": "9"}, "a position from 1 to 3"),
    "label as feature": (
        GOOD,
        {"label": "kind", "features": ["kind"]},
        "take it out of data.features",
    ),
    "no feature": (GOOD, {"drop": ["1", "2"]}, "no column is left"),
    "same name": (
        GOOD.replace("height", "width"),
        {},
        "columns 1 and 2 are both named width.*Rename",
    ),
    "letter case": (GOOD + "1,2,A\n", {}, r"row 25.*'A' and 'a'.*data.letter_case"),
    "day or month": ("d,k\n01/02/2020,a\n03/04/2020,b\n", {}, "day or the month first"),
    "gbk": ("宽,k\n1,a\n".encode("gbk"), {}, "data.encoding.*gbk.*cp1252.*utf-16"),
    "late cp1252": ((GOOD + HEADLESS * 99 + "1,2,é\n").encode("cp1252"), {}, "data.encoding"),
    "utf-16": (GOOD.encode("utf-16-le"), {}, "data.encoding"),
    "test lacks a feature": (
        GOOD,
        {"test": "width,heigth,kind\n1,2,a\n"},
        "height is missing. Did you mean heigth",
    ),
    "test lacks the label": (GOOD, {"test": "width,height\n1,2\n"}, "kind is missing"),
    "test lacks a column": (GOOD, {"test": "1,a\n2,b\n"}, "cannot be matched by position"),
    "group on both sides": (GOOD, {"test": GOOD, "group": "width"}, "would be on both sides"),
}


@pytest.mark.parametrize("block", [60, text_file.BLOCK])
@pytest.mark.parametrize("case", CASES)
def test_bad_text(case, block, monkeypatch):
    content, keys, message = CASES[case]
    monkeypatch.setattr(text_file, "BLOCK", block)
    with pytest.raises(
        KnnlabError, match=rf"^{'test' if 'test' in keys else 'table'}\.csv: .*{message}"
    ):
        read(content, **keys)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(
            (f"a.{ending}", GOOD * 3)
            for ending in ("xlsx", "xls", "ods", "mat", "npz", "npy", "parquet", "arff")
        ),
        ("a.xlsx", b"PK\x03\x04" + bytes(99)),
        ("a.csv.gz", gzip.compress(GOOD.encode(), mtime=0)[:-20]),
        ("a.npy", pickled()),
    ],
    ids=lambda value: value[:8],
)
def test_damaged_files(name, content):
    with pytest.raises(KnnlabError, match=f"^{name}: it is damaged.*Save or download it again"):
        read(content, name)


def test_labels_of_another_length():
    with pytest.raises(KnnlabError, match=r"y.txt: it has 3 labels, but table.csv has 24 rows"):
        read(GOOD, labels_file=save_file("a\nb\na\n", "y.txt"))
    np.savez("a.npz", X=np.ones((5, 2)), y=np.arange(4))
    with pytest.raises(KnnlabError, match="y does not have one label for each row of X"):
        read(Path("a.npz"))


def test_a_typo_in_new_rows_is_not_taken_for_missing():
    with pytest.raises(KnnlabError, match=r"new.csv: row 1 \(line 2\), column height: 'x'"):
        read_later(read(GOOD), "width,height\n1,x\n")


@pytest.mark.slow
def test_the_limits():
    with pytest.raises(KnnlabError, match="100,001 features are over the limit of 100,000"):
        read("1," * 100_001 + "a\n" + "2," * 100_001 + "b\n")
    with pytest.raises(KnnlabError, match="10,001 classes are over the limit of 10,000"):
        read("".join(f"1,c{i}\n" for i in range(10_001)), label="last")
    with pytest.raises(KnnlabError, match="rows are over the limit of 10,000,000"):
        read(b"1,a\n2,b\n" * 5_000_100)
    np.lib.format.open_memmap("a.npy", "w+", np.uint8, (10_000_001, 2))
    with pytest.raises(KnnlabError, match="10,000,001 rows are over the limit"):
        read(Path("a.npy"))


@pytest.mark.parametrize(
    ("unit", "size", "message"),
    [(b"x", 10**9, "a line is over the limit"), (b"1,", 9 * 10**6, "features are over the limit")],
)
def test_one_giant_line_is_refused_in_little_memory(unit, size, message):
    Path("a.csv.gz").write_bytes(gzip.compress(unit * (10**6 // len(unit))) * (size // 10**6))
    tracemalloc.start()
    with pytest.raises(KnnlabError, match=message):
        read(Path("a.csv.gz"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 10**8


def test_a_matrix_without_labels_gets_advice_on_a_labels_file():
    np.save("a.npy", np.random.RandomState(0).rand(30, 4))
    with pytest.raises(KnnlabError, match="labels_file"):
        read(Path("a.npy"))


def test_a_table_at_a_limit_is_taken(monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "rows", 24)
    monkeypatch.setitem(limits.LIMITS, "features", 2)
    assert read(GOOD).features.values.shape == (24, 2)
    with pytest.raises(KnnlabError, match="25 rows"):
        read(GOOD + "1,2,a\n")
