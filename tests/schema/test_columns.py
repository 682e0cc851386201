import numpy as np
import pandas as pd
import pytest

from knnlab import KnnlabError
from tables import join_findings, list_labels, read, read_later

N = 60
random = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "PatientId": random.permutation(N) * 7,
        "line": np.arange(N) + 101,
        "name": [f"person {i}" for i in range(N)],
        "note": [f"note {i % 52}" for i in range(N)],
        "seen": pd.date_range("2020-01-05", periods=N).strftime("%d/%m/%Y"),
        "nothing": "",
        "humid": random.rand(N),
        "ward": random.randint(3, size=N),
        "sex": random.choice(["f", "m"], N),
        "outcome": ["ill", "well"] * (N // 2),
    }
).to_csv(index=False)


def test_identifiers_text_dates_and_empty_columns_are_left_out():
    schema = read(TABLE).schema
    assert [(f.name, f.kind) for f in schema.features] == [
        ("humid", "number"),
        ("ward", "number"),
        ("sex", "category"),
    ]
    assert list(schema.left_out) == ["PatientId", "line", "name", "note", "seen", "nothing"]
    assert schema.identifiers == ["PatientId", "line", "name"]


def test_the_config_brings_columns_back_and_gives_them_roles():
    data = read(TABLE, features=["SEEN ", "2", "note", "ward"], categorical=["ward"], group="sex")
    assert [f.kind for f in data.schema.features] == ["date", "number", "category", "category"]
    assert data.features.values[:2, :2].tolist() == [[18266, 101], [18267, 102]]
    assert len(set(data.rows.groups)) == 2
    assert read_later(data, "seen,line,note,ward\n01/02/2020,1,x,1.0\n").tolist() == [
        [18293, 1, 52, 1]
    ]
    assert read(TABLE, drop=["humid"], group="ward").schema.names == ["sex"]


def test_the_only_feature_is_never_left_out():
    rows = "".join(f"{i},{'ab'[i // 6]}\n" for i in range(12))
    assert read(rows).features.values.ravel().tolist() == list(range(12))


def test_a_column_headed_class_is_the_label_wherever_it_is():
    assert read("a,Class,b\n1,0.5,2\n3,1.5,4\n5,0.5,7\n8,1.5,9\n").schema.classes == ["0.5", "1.5"]


def test_first_skips_an_unnamed_index():
    assert read(",kind,x\n7,a,1\n3,b,2\n", label="first").schema.label == "kind"


def test_labels_are_trimmed_text_with_equal_numbers_as_one():
    data = read("x,k\n1,1\n2,1.0\n3, 10 \n4,?\n5,\n6,2\n", label="k")
    assert (data.schema.classes, list_labels(data)) == (["1", "2", "10"], ["1", "1", "10", "2"])
    assert data.rows.numbers.tolist() == [1, 2, 3, 6]
    assert "2 rows" in join_findings(data, "unlabelled_rows")
    assert "«1.0» as «1»" in join_findings(data, "merged_values")
    assert read("x,k\n1,None\n2,Na\n3,10\n4,9\n").schema.classes == ["10", "9", "Na", "None"]
    assert len(read("x,k\n1,9007199254740993\n2,9007199254740992\n").schema.classes) == 2


def test_missing_cells_in_every_spelling():
    cells = ["", "?", "NA", "N/A", "NaN", "null", "#N/A", "-999.0", "unknown", "5"]
    data = read(
        "x,c,k\n"
        + "".join(f"{c},{'r' if c == '5' else c},{'ab'[i % 2]}\n" for i, c in enumerate(cells)),
        missing=["-999", "unknown"],
    )
    assert np.isnan(data.features.values[:, 0]).tolist() == [True] * 9 + [False]
    assert data.schema.features[1].categories == ["r", ""]


def test_data_missing_leaves_the_labels_alone():
    assert list_labels(read("x,k\n0,0\n2,1\n3,0\n", missing=["0"])) == ["0", "1", "0"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "$2,000", "−3"], [1234.5, 2000, -3]),
        (["1.234,5", "2.000", "0,5 €"], [1234.5, 2000, 0.5]),
        (["1 234", "1,234,567", "12%"], [1234, 1234567, 0.12]),
        (["５．５", "2", "3"], [5.5, 2, 3]),
        (["1.234", "2.345", "3"], [1.234, 2.345, 3]),
    ],
)
def test_numbers_as_spreadsheets_show_them(cells, values):
    rows = "".join(f'"{cell}"\t{label}\n' for cell, label in zip(cells, "aba", strict=True))
    assert read("x\tk\n" + rows).features.values.ravel().tolist() == values


def test_letter_case_is_merged_or_kept_on_request():
    content = "c,k\nRed,Yes\nred,yes\nblue,no\n"
    merged, kept = read(content, letter_case="merge"), read(content, letter_case="keep")
    assert (merged.schema.classes, merged.schema.features[0].categories) == (
        ["Yes", "no"],
        ["Red", "blue"],
    )
    assert kept.schema.classes == ["Yes", "no", "yes"]
    assert read_later(merged, "c\nBLUE\n").tolist() == [[1]]


@pytest.mark.parametrize(
    "new",
    [
        "B,extra,A\n2,x,1\n",
        "a,b,k\n1,2,\n",
        "1,2\n",
        "1,2,p\n",
        "1,2,?\n",
        "1,2,p,more\n",
        ",a,b\n0,1,2\n",
        "1,,2,p\n",
    ],
)
def test_a_second_file_is_matched_by_name_or_position(new):
    assert read_later(read("a,b,k\n5,6,p\n7,9,q\n"), new).tolist() == [[1, 2]]


def test_a_missing_cell_in_a_single_new_row_shifts_nothing():
    rows = read_later(read("5,6,7,p\n7,9,8,q\n"), "1,,3\n")
    assert np.array_equal(rows, [[1, np.nan, 3]], equal_nan=True)


def test_new_rows_may_have_or_lack_a_leading_label():
    data = read("1,5,6\n2,7,9\n1,8,8\n", label="first")
    assert read_later(data, "2,3,4\n").tolist() == read_later(data, "3,4\n").tolist() == [[3, 4]]
    with pytest.raises(KnnlabError, match="cannot be matched by position"):
        read_later(data, "3.5,4,99\n")


def test_a_test_file_may_bring_new_classes_and_categories():
    data = read("c,k\nred,b\nblue,c\nred,c\n", test="k,c\na,green\nb,red\n")
    assert list_labels(data) == ["b", "c", "c", "a", "b"]
    assert data.features.values.ravel().tolist() == [1, 0, 1, 2, 1]
    assert data.rows.numbers.tolist() == [1, 2, 3, 1, 2]


def test_a_counting_first_column_is_an_index_only_if_the_rest_is_whole():
    data = read("5,6,p\n7,9,q\n")
    assert read_later(data, "".join(f"{i},7,p\n" for i in range(12)))[3].tolist() == [3, 7]
    assert read_later(data, "".join(f"{i},7,8\n" for i in range(12)))[3].tolist() == [7, 8]


def test_dropping_the_last_feature_does_not_bring_in_a_row_counter():
    with pytest.raises(KnnlabError, match=r"no feature is left.*column_1 \(identifier\)"):
        read("".join(f"{i},{i % 5},{'ab'[i // 6]}\n" for i in range(12)), drop=["2"])


def test_a_row_counter_is_not_confused_with_a_label_in_a_file_of_the_same_width():
    data = read("".join(f"{i},{i % 5}.5,{i % 3}.5,{i % 2}\n" for i in range(12)))
    assert read_later(data, "13,4.5,2.5\n").tolist() == [[4.5, 2.5]]
    assert read_later(data, "4.5,2.5,1\n").tolist() == [[4.5, 2.5]]
    with pytest.raises(KnnlabError, match="cannot be matched by position"):
        read_later(data, "4,2,1\n")
