"""No row is lost and no number misread, whatever stands among the cells."""

import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from odf import opendocument
from odf.table import TableCell, TableRow
from odf.text import P
from scipy import io

from helpers import require
from knnlab import KnnlabError
from knnlab.io.readers import text_file
from tables import join_findings, list_labels, read, read_later, save_file

N, random = 60, np.random.RandomState(0)
X, KIND = (5 + random.randn(N, 2)).round(2), ["low", "high"] * (N // 2)
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": KIND})
ROWS = FRAME.to_csv(index=False, header=False)


def with_column(name, cells):
    return FRAME.assign(**{name: cells})[[*dict.fromkeys(["a", "b", name, "kind"])]].to_csv(
        index=False
    )


def assert_is_x(data):
    assert (data.features.values.tolist(), list_labels(data)) == (X.tolist(), KIND)


@pytest.mark.parametrize("block", [200, text_file.BLOCK])
@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize(
    "strays",
    [{5: '"big bolt', 25: 'bolt 2"'}, {5: '"big', 6: 'bolt"'}, {5: '"a', 9: '"b', 12: 'c"'}],
)
def test_stray_quotes_swallow_no_row(strays, separator, block, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK", block)
    lines = [f"{strays.get(i, 'bolt')},{row}" for i, row in enumerate(ROWS.splitlines())]
    data = read("\n".join(["part,a,b,kind", *lines]).replace(",", separator), drop=["part"])
    assert_is_x(data)
    assert "line 7" in join_findings(data, "file_layout")


def test_in_tab_separated_text_a_quote_need_not_close():
    assert list_labels(read('a\tk\n1\t"x\n2\ty\n3\ty\n')) == ['"x', "y", "y"]


@pytest.mark.parametrize("block", [50, text_file.BLOCK])
@pytest.mark.parametrize(
    "cell", ["Hi, John\nwell, ok\nbye", "1 High St, Ely, UK\nCB7", 'say "a,\nb"']
)
def test_a_quoted_cell_may_span_lines(cell, block, monkeypatch):
    monkeypatch.setattr(text_file, "BLOCK", block)
    for frame in (FRAME[["kind"]], FRAME[["a", "kind"]]):
        frame = frame.assign(text=[cell, "x", "y"] * 20)[["text", *frame]]
        data = read(frame.to_csv(index=False))
        assert (len(data.rows.labels), cell in data.schema.features[0].categories) == (N, True)


def test_skipped_lines_are_named():
    data = read(f"Bolts\n\na,b,kind\ncm,-,-\n{ROWS}a,b,kind\ncm,-,-\n")
    assert_is_x(data)
    message = join_findings(data, "file_layout")
    assert all(part in message for part in ("title (line 1)", "line 4", "«cm, -, -»", "65, 66"))


def test_joined_files_of_categories_alone_keep_one_header():
    half = "leaf,size,kind\n" + "green,s,oak\nred,m,elm\nred,s,elm\nred,m,oak\ngreen,m,elm\n" * 6
    data = read(half * 2)
    assert (len(data.rows.labels), data.schema.classes, data.schema.label) == (
        60,
        ["elm", "oak"],
        "kind",
    )


@pytest.mark.parametrize("mark", ["-", "n.d.", "."])
@pytest.mark.parametrize("every", [2, 3, 9])
def test_a_placeholder_among_measurements_stops_however_common(mark, every):
    content = with_column("a", np.where(np.arange(N) % every, X[:, 0].astype(str), mark))
    with pytest.raises(KnnlabError, match=r"data\.missing.*data\.categorical"):
        read(content)
    assert np.isnan(read(content, missing=[mark]).features.values[::every, 0]).all()


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (np.where(X[:, 0] < 5.5, "<5.5", X[:, 0].astype(str)), X[:, 0].clip(5.5)),
        (np.where(X[:, 0] > 6, ">= 6", X[:, 0].astype(str)), X[:, 0].clip(max=6)),
        (["0", "1", "2", "1", "0", "3+"] * 10, np.array([0, 1, 2, 1, 0, 3] * 10)),
    ],
)
def test_a_bound_is_a_number(cells, values):
    data = read(with_column("c", cells))
    assert data.features.values[:, 2].tolist() == values.tolist()
    assert " c (" in join_findings(data, "bounds")
    assert read_later(data, "a,b,c\n1,2,≤0.5\n").tolist() == [[1, 2, 0.5]]


@pytest.mark.parametrize(
    "cells", [["1", "2", "3", "4", ">4", "never"], ["1", "4", ">4"], ["<30", ">30"]]
)
def test_grades_with_bounds_stay_categories(cells):
    assert (
        read(with_column("c", random.permutation(np.resize(cells, N)))).schema.features[2].kind
        == "category"
    )


def test_serial_numbers_are_left_out_if_their_header_says_so():
    serial = random.permutation(900_000)[:N]
    for name in ("Sample code number", "serial_no", "CustomerNumber"):
        assert read(with_column(name, serial)).schema.identifiers == [name]
    assert len(read(with_column("number of visits", serial)).schema.features) == 3
    assert len(read(with_column("product code", serial % 4)).schema.features) == 3
    bare = read(pd.concat([pd.Series(serial), FRAME], axis=1).to_csv(index=False, header=False))
    assert (
        len(bare.schema.features),
        "data.drop" in join_findings(bare, "possible_identifier"),
    ) == (
        3,
        True,
    )


def test_an_identifier_keeps_its_spelling_wherever_it_stands():
    data = read(with_column("line", [f"{i:04}" for i in range(N)]))
    assert data.identifiers["line"][:2] == ["0000", "0001"]


def workbook(change):
    book = openpyxl.Workbook()
    for row in [list(FRAME), *FRAME.to_numpy().tolist()]:
        book.active.append(row)
    change(book, book.active)
    book.save("a.xlsx")
    return Path("a.xlsx")


def test_a_hidden_sheet_is_passed_over():
    def add_old(book, sheet):
        old = book.create_sheet("Old", 0)
        old.sheet_state = "hidden"
        for row in (["x", "k"], [1, "p"], [2, "q"]):
            old.append(row)

    assert_is_x(data := read(workbook(add_old)))
    assert "not Old" in join_findings(data, "file_layout")
    assert list_labels(read(Path("a.xlsx"), sheet="1")) == ["p", "q"]


def test_every_row_of_a_merged_range_has_its_value():
    def merge(book, sheet):
        sheet.insert_rows(1)
        sheet["A1"], sheet["D2"] = "Wards of the north", "ward"
        sheet.merge_cells("A1:D1")
        for first in range(3, N + 3, 6):
            sheet[f"D{first}"] = f"w{first}"
            sheet.merge_cells(f"D{first}:D{first + 5}")

    assert_is_x(data := read(workbook(merge), group="ward"))
    assert data.rows.groups.tolist() == (np.arange(N) // 6).tolist()


def test_merged_ranges_of_an_opendocument_sheet():
    frame = FRAME.assign(ward=[f"w{i // 6}" for i in range(N)], visit=np.arange(N))
    frame.set_index(["ward", "visit"]).to_excel("a.ods", merge_cells=True)
    assert_is_x(data := read(Path("a.ods"), group="ward"))
    assert data.rows.groups.tolist() == (np.arange(N) // 6).tolist()


@pytest.mark.parametrize("cell", ["ZX100000", "XFD1048576", "B900000"])
def test_a_cell_far_from_the_table_is_named(cell):
    with pytest.raises(KnnlabError, match=f"the cell {cell} of sheet"):
        read(workbook(lambda book, sheet: sheet.__setitem__(cell, "x")))


def test_a_cell_far_from_an_opendocument_table_is_named():
    FRAME.to_excel("a.ods", index=False)
    book, gap, row = opendocument.load("a.ods"), TableRow(numberrowsrepeated=99_938), TableRow()
    gap.addElement(TableCell())
    row.addElement(TableCell(numbercolumnsrepeated=699))
    row.addElement(cell := TableCell(valuetype="string"))
    cell.addElement(P(text="x"))
    for element in (gap, row):
        book.spreadsheet.firstChild.addElement(element)
    book.save("a.ods")
    with pytest.raises(KnnlabError, match="the cell ZX100000 of sheet"):
        read(Path("a.ods"))


def test_a_far_cell_that_is_only_formatted_does_no_harm():
    assert_is_x(
        read(workbook(lambda book, sheet: setattr(sheet["ZX100000"], "number_format", "0")))
    )


def test_a_vector_in_each_cell_is_a_feature_for_each_element():
    frame = pd.DataFrame({"v": X.tolist(), "label": KIND})
    frame.to_parquet("a.parquet")
    frame.to_csv("a.csv", index=False)
    np.save("a.npy", np.array(list(zip(X, KIND, strict=True)), [("v", float, 2), ("label", "U4")]))
    cells = np.empty(N, dtype=object)
    cells[:] = list(X)
    io.savemat("a.mat", {"v": cells, "label": np.array(KIND, dtype=object)})
    for name in ("a.parquet", "a.csv", "a.npy", "a.mat"):
        assert_is_x(read(Path(name)))
    frame.assign(w=X[:, 0]).to_parquet("a.parquet")
    assert read(Path("a.parquet"), drop=["v"]).schema.names == ["w"]


def test_a_pandas_category_of_numbers_is_a_category():
    FRAME.assign(zone=pd.Categorical([10, 20, 30] * 20)).to_parquet("a.parquet")
    assert read(Path("a.parquet"), label="kind").schema.features[2].categories == ["10", "20", "30"]


def test_matlab_stacks_images_along_the_last_axis():
    images = random.rand(N, 4, 5)
    io.savemat("a.mat", {"images": np.moveaxis(images, 0, -1), "labels": np.arange(N) % 2})
    io.savemat("new.mat", {"images": np.moveaxis(images[:7], 0, -1)})
    data = read(Path("a.mat"))
    assert np.array_equal(data.features.values, images.reshape(N, 20))
    assert np.array_equal(read_later(data, Path("new.mat")), data.features.values[:7])
    apart = read(Path("new.mat"), labels_file=save_file("a\nb\n" * 3 + "a\n", "y.txt"))
    assert np.array_equal(apart.features.values, data.features.values[:7])


@pytest.mark.parametrize(
    ("name", "a", "kind", "more"),
    [
        ("a.arff", "a integer", "kind {low,high}", ""),
        ("a.arff", "a real [0, 9] % a note", "kind{low, 'high'}", ""),
        ("a.dat", "a real[0.0, 9.0]", "kind {low, high}", "@inputs a, b\n@outputs kind\n"),
    ],
)
def test_arff_as_weka_and_keel_write_it(name, a, kind, more):
    header = (
        f"@relation r\n@ATTRIBUTE {a}\n@attribute 'b' numeric\n@attribute {kind}\n{more}@data\n"
    )
    sparse = "".join(f"{{0 {a}, 1 {b}{', 2 high' * (i % 2)}}}\n" for i, (a, b) in enumerate(X))
    for rows in (ROWS, ROWS.replace(",", " "), sparse, ROWS.replace("low", "'low' % so it is")):
        assert_is_x(read(header + rows, name))


@pytest.mark.parametrize("row", ["1," + "'a' " * 50_000 + "'", "1," + '"\\' * 50_000, "1,mid"])
def test_a_bad_arff_row_is_named(row):
    with pytest.raises(KnnlabError, match=r"line 6"):
        read(f"@relation r\n@attribute a real\n@attribute k {{x,y}}\n@data\n1,x\n{row}\n", "a.arff")


def test_every_classification_file_of_wekas_opens():
    listed = subprocess.getoutput("dpkg -L weka").split()
    files = [Path(name) for name in listed if name.endswith(".arff") and "/cpu." not in name]
    require(files, "Debian's weka")
    rows = {file.stem: len(read(file).rows.labels) for file in files}
    assert (rows["supermarket"], rows["soybean"], rows["ReutersCorn-train"]) == (4627, 683, 1554)


def test_oranges_roles_name_the_label():
    rows = FRAME.assign(site=["n", "s", "s"] * 20).to_csv(sep="\t", index=False, header=False)
    for types in ("continuous\tcontinuous\tdiscrete\tstring", "c\tc\tlow high\td"):
        assert_is_x(read(f"a\tb\tkind\tsite\n{types}\n\t\tclass\tmeta\n{rows}", "a.tab"))
