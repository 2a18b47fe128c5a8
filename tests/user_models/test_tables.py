import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from conformance.user_models import table_file
from conformance.user_models.datasets import read_dataset
from conformance.user_models.request import Request
from refimpl.errors import InputError

CLEAN = "x,région,y\n1.5,NA,10\n,東京,20\n-2.25,,30\n0.1,Zürich,40\n"
FEATURES = np.array([[1.5, 0], [np.nan, 2], [-2.25, np.nan], [0.1, 1]], np.float32)


@pytest.fixture
def read(tmp_path):
    def read_(content, name="table.csv", **request):
        path = tmp_path / name
        if content is not None:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(path, Request(**{"label": "y"} | request), None, training=True).matrix

    return read_


SAVED_AS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "titles": "Survey of 2024,,\nExported by,Ana,\n\n" + CLEAN,
    "separator line": "sep=|\n" + CLEAN.replace(",", "|"),
    "blank rows": CLEAN.replace("20\n", "20\n\n  \n,,\n") + ",,\n",
    "spaces": CLEAN.replace(",", ", "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "row labels": "".join(f"{row or ''},{line}\n" for row, line in enumerate(CLEAN.splitlines())),
    "header case": CLEAN.replace(",y", ",Y "),
    "words for a gap": CLEAN.replace("\n,東", "\nNA,東"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, form):
    matrix = read(SAVED_AS[form])
    assert_array_equal(matrix.features.values, FEATURES)
    assert_array_equal(matrix.get_label(), [10, 20, 30, 40])


def test_na_is_a_gap_where_the_numbers_use_it_so(read):
    assert_array_equal(read("x,sex,y\nNA,f,1\n2,NA,2\n3,m,3\n").features.values[:, 1], [0, np.nan, 1])


def test_another_encoding_must_be_named(read):
    content = "x,y\né,1\nè,2\n".encode("cp1252")
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert_array_equal(read(content, encoding="cp1252").features.values[:, 0], [1, 0])


def test_floats_are_those_that_numpy_would_hand_to_xgboost(read):
    rng = np.random.default_rng(0)
    singles = (rng.normal(size=2000) * 10.0 ** rng.integers(-30, 30, 2000)).astype(np.float32)
    halfway = (singles.astype(float) + np.nextafter(singles, np.float32(np.inf))) / 2
    values = np.concatenate([halfway, np.nextafter(halfway, 0), np.nextafter(halfway, np.inf)])
    matrix = read("x,y\n" + "".join(f"{value!r},0\n" for value in values.tolist()))
    assert_array_equal(matrix.features.values[:, 0], values.astype(np.float32))


def test_parquet_keeps_its_types_and_names(read, tmp_path):
    rows = "(1.5, 'NA', 10), (NULL, '東京', 20), (-2.25, NULL, 30), (0.1, 'Zürich', 40)"
    duckdb.sql(f"FROM (VALUES {rows}) AS t(x, région, y)").write_parquet(str(tmp_path / "table.dat"))
    matrix = read(None, "table.dat")
    assert_array_equal(matrix.features.values, FEATURES)
    assert matrix.feature_names == ["x", "région"]
    with pytest.raises(InputError, match="cannot be read"):
        read((tmp_path / "table.dat").read_bytes()[:-20], "cut.parquet")


@pytest.mark.parametrize("name", ["t[1].csv", "t?.csv", "*.csv", "y=7/it's.csv"])
def test_a_path_is_never_a_pattern(read, name):
    read("x,y\n9,9\n", "t1.csv")
    assert_array_equal(read(CLEAN, name).get_label(), [10, 20, 30, 40])


def test_names_are_never_sql(read):
    names = ['a"); DROP', "A", "a", "[b]'"]
    matrix = read(pd.DataFrame([range(5)], columns=[*names, "y"]).to_csv(index=False))
    assert matrix.feature_names == names
    assert_array_equal(matrix.features.values, [range(4)])


def test_queries_take_one_weight_each(read):
    matrix = read("q,x,w,y\nb,1,2,0\nb,2,2,1\na,3,5,1\n", group="q", weight="w")
    assert (matrix.get_group().tolist(), matrix.weight.tolist()) == ([2, 1], [2, 5])


@pytest.mark.parametrize("label", ["lo,hi", ["lo", "hi"]])
def test_two_labels_are_bounds_under_aft_and_targets_otherwise(read, label):
    content = "x,lo,hi\n1,2,inf\n2,3,4\n"
    matrix = read(content, label=label, objective="survival:aft")
    assert (matrix.label_lower_bound.tolist(), matrix.label_upper_bound.tolist()) == ([2, 3], [np.inf, 4])
    assert read(content.replace("inf", "9"), label=label).label.tolist() == [[2, 9], [3, 4]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("x,y\n", {}, "no rows"),
        ("1.5,2\n3,4\n", {}, "no header"),
        ("x,yy\n1,2\n", {}, "no column called 'y'; did you mean 'yy'"),
        ("x,y,y\n1,2,3\n", {}, "2 columns called 'y'"),
        ("x,y\n1,2\n3", {}, "line 3, has fewer cells"),
        ("x,y\n1,2\n3,4,5\n", {}, "line 3, has more cells"),
        ('x,y\n1,2\n"3,4\n', {}, "quote"),
        ("x,y\n1,2\n2,2\n?,4\n", {}, r"'\?' in column 'x', row 2"),
        ("x,y\n1.5 mm,2\n", {}, "not a plain number.*--categorical"),
        ("x;y\n1,234;2\n", {}, "ambiguous"),
        ("x;y\n1,5;2.345\n", {}, "ambiguous"),
        ("x,y\n1e39,2\n", {}, "range of float32"),
        ("x,y\n1,2\ninf,2\n", {}, "'x' is infinite.* row 1"),
        ("x,y\n1,2\n3,\n", {}, "'y' has no value in row 1"),
        ("q,x,y\na,1,0\nb,1,0\na,1,0\n", {"group": "q"}, "adjacent, but row 2"),
        ("q,w,x,y\na,1,1,0\na,2,1,0\n", {"group": "q", "weight": "w"}, "one weight"),
        (b"PK\x03\x04....", {}, "spreadsheet"),
        (b"\x80\x04\x95....", {}, "pickle"),
        (CLEAN, {"encoding": "nonesuch"}, "encoding"),
        (None, {}, "does not exist"),
    ],
)
def test_bad_tables_get_one_clear_error(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_COLUMNS"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(table_file, limit, 2)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)
