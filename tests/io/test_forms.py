"""One table, saved in every ordinary way, reads the same."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from helpers import quick
from knnlab.io.readers import grid, text_file
from tables import list_labels, read, read_later

random = np.random.RandomState(0)
HEADER = ["length", "weight", "colour", "count", "species"]
ROWS = [
    [
        round(random.rand() * 9, 2),
        round(random.rand() * 900 - 100, 3),
        ["red", "blue", "green"][random.randint(3)],
        random.randint(20),
        ["oak", "elm", "ash"][i % 3],
    ]
    for i in range(40)
]


def text(rows, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def comma(value):
    return str(value).replace(".", ",")


def indexed(rows, name, start):
    skip = rows[0] == HEADER
    return [[name if i < 0 else i + start, *row] for i, row in enumerate(rows, -skip)]


GRIDS = {
    "as it is": lambda rows: rows,
    "empty rows": lambda rows: [[""] * 5, *rows[:9], [], [""] * 5, *rows[9:], [""] * 5],
    "empty columns": lambda rows: [["", *row[:2], "", *row[2:], "", ""] for row in rows],
    "title": lambda rows: [["Trees of the north"], [], *rows],
    "padded title": lambda rows: [["Trees of the north", "", "", "", ""], *rows],
    "title with a comma": lambda rows: (
        [["Trees", " 2024"], *rows] if rows[0] == HEADER else [["Trees", " north"], *rows]
    ),
    "export details": lambda rows: [["Source", "lab"], ["Date", "2024-03-01"], [], *rows],
    "blanks around cells": lambda rows: [[f" {cell}  " for cell in row] for row in rows],
    "capitals": lambda rows: [
        [name.upper() for name in row] if row == HEADER else row for row in rows
    ],
    "pandas index": lambda rows: indexed(rows, "", 0),
    "R index": lambda rows: indexed(rows, "", 1),
    "saved twice": lambda rows: indexed(rows, "Unnamed: 0", 0),
    "no unit": lambda rows: (
        [HEADER, ["cm", "-", "-", "-", "-"], *ROWS] if rows[0] == HEADER else rows
    ),
    "joined": lambda rows: [*rows[:21], *rows[:1] * (rows[0] == HEADER), *rows[21:]],
    "units": lambda rows: [HEADER, ["cm", "g", "", "n", ""], *ROWS] if rows[0] == HEADER else rows,
}
TEXTS = {
    **{name: lambda rows, grid=grid: text(grid(rows)) for name, grid in GRIDS.items()},
    "semicolons": lambda rows: text(rows, ";"),
    "tabs": lambda rows: text(rows, "\t"),
    "bars": lambda rows: text(rows, " | "),
    "blanks": lambda rows: text(rows, " "),
    "aligned": lambda rows: text(rows, "", cell=lambda value: f"{value:>12}"),
    "blanks and a title": lambda rows: "Trees of the north\n" + text(rows, " "),
    "double tabs": lambda rows: text(rows[:30], "\t") + text(rows[30:], "\t\t"),
    "decimal commas": lambda rows: text(rows, ";", cell=comma),
    "decimal commas and tabs": lambda rows: text(rows, "\t", cell=comma),
    "decimal commas and blanks": lambda rows: text(rows, " ", cell=comma),
    "quoted decimal commas": lambda rows: text(rows, cell=lambda value: f'"{comma(value)}"'),
    "byte order mark": lambda rows: "\ufeff" + text(rows),
    "joined, with their marks": lambda rows: (
        text(rows[:21]) + ("\ufeff" + text(rows[:1])) * (rows[0] == HEADER) + text(rows[21:])
    ),
    "windows": lambda rows: text(rows, end="\r\n"),
    "windows, twice": lambda rows: "Title\r\r\n" + text(rows, end="\r\r\n"),
    "old mac": lambda rows: text(rows, end="\r"),
    "no last line end": lambda rows: text(rows).rstrip(),
    "quoted": lambda rows: text(rows, cell='"{}"'.format),
    "quoted with blanks": lambda rows: text(rows, " , ", cell='"{}"'.format),
    "closing separator": lambda rows: text(rows[:1]) + text(rows[1:], end=",\n"),
    "excel's sep line": lambda rows: "sep=;\n" + text(rows, ";"),
    "R's write.table": lambda rows: text(
        [row[1:] if row[0] == "" else row for row in indexed(rows, "", 1)], " "
    ),
    "exponents": lambda rows: text(
        rows, cell=lambda v: f"{v:.6e}" if isinstance(v, float) else str(v)
    ),
}


def workbook(rows, name="book.xlsx"):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the next sheet"])
    sheet = book.create_sheet("Trees")
    for row in rows:
        sheet.append([None if cell == "" else cell for cell in row])
    book.save(name)
    return Path(name)


def assert_reads_clean(content, name="table.csv", **keys):
    data, clean = read(content, name, **keys), read(text([HEADER, *ROWS]), "clean.csv")
    assert np.array_equal(data.features.values, clean.features.values)
    assert list_labels(data) == [row[-1] for row in ROWS]
    assert data.rows.numbers.tolist() == list(range(1, 41))
    assert np.array_equal(read_later(clean, content, name), clean.features.values)


def test_the_clean_table_has_its_own_values():
    values = read(text([HEADER, *ROWS])).features.values
    assert values.tolist() == [
        [a, b, ["blue", "green", "red"].index(c), d] for a, b, c, d, _ in ROWS
    ]


@pytest.mark.parametrize("block", [300, text_file.BLOCK])
@pytest.mark.parametrize("header", [[HEADER], []], ids=["header", "no header"])
@pytest.mark.parametrize("form", TEXTS)
def test_every_form_of_text_reads_the_same(form, header, block, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK", block)
    assert_reads_clean(TEXTS[form](header + ROWS))


@pytest.mark.parametrize(
    "form", ["as it is", "decimal commas", "aligned", "windows", "title", "quoted", "pandas index"]
)
def test_ordinary_large_files_are_not_read_row_by_row(form, monkeypatch):
    monkeypatch.setattr(grid, "select_rows", None)
    assert_reads_clean(TEXTS[form]([HEADER, *ROWS]))


@pytest.mark.parametrize("header", [[HEADER], []], ids=["header", "no header"])
@pytest.mark.parametrize("form", GRIDS)
def test_every_form_of_workbook_reads_the_same(form, header):
    assert_reads_clean(workbook(GRIDS[form](header + ROWS)))


def test_other_containers_read_the_same():
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_excel("a.ods", index=False)
    frame.set_axis(np.arange(40)[::-1] ** 2).to_parquet("a.parquet")
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for (i, j), value in np.ndenumerate(np.array([HEADER, *ROWS], dtype=object)):
        sheet.write(i, j, value)
    book.save("a.XLS")
    for name in ("a.ods", "a.parquet", "a.XLS"):
        assert_reads_clean(Path(name))
    for ending, library in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        assert_reads_clean(library.compress(text([HEADER, *ROWS]).encode()), f"a.csv.{ending}")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("trees/a.csv", text([HEADER, *ROWS]))
        archive.writestr("__MACOSX/trees/._a.csv", bytes(9))
    assert_reads_clean(Path("a.zip"))
    kinds = ["real", "numeric", "{red,blue,green}", "integer", "{oak,elm,ash}"]
    attributes = "".join(
        f"@attribute {name} {kind}\n" for name, kind in zip(HEADER, kinds, strict=True)
    )
    assert_reads_clean(f"% trees\n@relation trees\n{attributes}@data\n{text(ROWS)}", "a.arff")


def test_a_messy_file_with_an_awkward_name_gives_the_clean_predictions():
    Path("clean.csv").write_text(text([HEADER, *ROWS]))
    messy = "\ufeff" + text(GRIDS["title"](GRIDS["capitals"]([HEADER, *ROWS])), ";", "\r\n", comma)
    Path("我的 数据 (2).txt").write_bytes(messy.encode())
    clean, other = (
        quick({"data.path": name, "data.label": "Species"})
        for name in ("clean.csv", "我的 数据 (2).txt")
    )
    assert other.summary["name"] == "我的 数据 (2)"
    pd.testing.assert_frame_equal(clean.predictions, other.predictions)


@pytest.mark.parametrize("labels", [["a", "b"], [0, 1]])
def test_the_numbers_that_pandas_gives_unnamed_columns_are_a_header(labels):
    frame = pd.DataFrame(np.random.RandomState(0).rand(12, 3))
    frame[3] = labels * 6
    for index in (False, True):
        data = read(frame.to_csv(index=index))
        assert np.array_equal(data.features.values, frame[[0, 1, 2]])


@pytest.mark.parametrize("last", ["kind", "label"])
def test_wavelengths_are_a_header(last):
    rows = [[*np.random.RandomState(i).rand(3).round(3), "ab"[i % 2]] for i in range(12)]
    assert read(text([[400, 410, 420, last], *rows])).schema.names == ["400", "410", "420"]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("colour,size,eaten\nred,big,yes\nblue,small,no\nred,small,no\n", ["colour", "size"], 3),
        ("red,big,yes\nblue,small,no\nred,small,no\nblue,big,yes\n", ["column_1", "column_2"], 4),
        ("1,C\n2,A\n3,B\n4,B\n5,A\n", ["column_1"], 5),
        ("# a,b,k\n1,2,p\n3,4,q\n", ["a", "b"], 2),
        ("x,y\n1,y\n2,n\n3,y\n", ["x"], 3),
        ("?,?,a\n1,2,b\n3,4,a\n5,6,b\n", ["column_1", "column_2"], 4),
        ("1,2,class 1\n3,4,class 2\n5,7,class 1\n", ["column_1", "column_2"], 3),
        ("1\t2\tclass 1\n3\t\tclass 2\n5\t7\tclass 1\n", ["column_1", "column_2"], 3),
        ("a,b,tags,k\n1,2,x;y,p\n3,4,x;z,q\n5,7,x;y,p\n", ["a", "b", "tags"], 3),
        ('a,"b\n(cm)",k\n1,2,"p, or\nso"\n3,4,q\n5,7,q\n', ["a", "b (cm)"], 3),
    ],
)
def test_small_and_odd_tables_lose_no_row(content, names, rows):
    data = read(content, label="last")
    assert (data.schema.names, len(data.rows.labels)) == (names, rows)


def test_the_reading_keys_overrule():
    assert len(read("1,2,3\n4,5,6\n7,8,9\n", header=True).rows.labels) == 2
    assert len(read("a,b\nc,d\ne,f\n", header=False).rows.labels) == 3
    assert read("x:k\n1,234:a\n2,000:b\n", separator=":", decimal=",").features.values.tolist() == [
        [1.234],
        [2],
    ]
    assert read("x,k\n1,é\n2,b\n".encode("utf-16"), encoding="utf-16").schema.classes == ["b", "é"]
    assert_reads_clean(workbook([HEADER, *ROWS]), sheet="trees")


def test_a_workbook_tells_stored_fractions_from_typed_thousands():
    for cells, values in ((["1.234", "2.500"], [1234, 2500]), ([1.234, 2.125], [1.234, 2.125])):
        rows = [["a", "b", "k"], ["0,5", cells[0], "x"], ["1,25", cells[1], "y"]]
        assert read(workbook(rows)).features.values.T.tolist() == [[0.5, 1.25], values]
