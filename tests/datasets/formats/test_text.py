import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import suite
from suite.datasets.formats import open_tables
from suite.errors import DataError

CLEAN = "mass,eta,n,kind\n1707.35,-0.8216,3,s\n91.2,0.5,0,b\n125.0,1e-3,12,s\n7.25,2.0,1,b\n"
HEADER, *ROWS = CLEAN.splitlines()
EXPECTED = {
    "mass": [1707.35, 91.2, 125.0, 7.25],
    "eta": [-0.8216, 0.5, 0.001, 2.0],
    "n": [3, 0, 12, 1],
    "kind": ["s", "b", "s", "b"],
}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def quoted(text, separator=","):
    return "\n".join(
        ",".join(f'"{x}"' for x in line.split(separator)) for line in text.splitlines()
    )


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return suite.read(path, **options)

    return read


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "quoted decimal commas": quoted(GERMAN, ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": " " + CLEAN.replace(",", " \t  ").replace("\n", "  \n "),
    "padded": CLEAN.replace(",", " , "),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "title": "Events of 2012, selected\n\n" + CLEAN,
    "spreadsheet title": "Events;;;\n;;;\n" + GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "comments": "# made by a script\n" + CLEAN + "# the end\n",
    "quoted": quoted(CLEAN),
    "joined files": "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "typeset minus": CLEAN.replace("-0", "−0"),
    "fortran": CLEAN.replace("1e-3", "1D-3"),
    "savetxt": "# " + CLEAN.replace(",", " "),
    "tmva": "mass/F:eta/F:n/I:kind/C\n" + "\n".join(ROWS).replace(",", " "),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_as_people_save_it_gives_the_clean_result(read, form):
    assert read(SAVED_AS[form]).to_dict("list") == EXPECTED


@pytest.mark.parametrize("separator", [",", " ", "\t", ";"])
def test_without_a_header_the_columns_are_numbered(read, separator):
    table = read("\n".join(ROWS).replace(",", separator))
    assert table.to_dict("list") == {f"x{i}": each for i, each in enumerate(EXPECTED.values())}


def test_what_pandas_writes_for_unnamed_columns_is_a_header(read):
    values = np.random.default_rng(0).normal(size=(5, 3))
    assert_array_equal(read(pd.DataFrame(values).to_csv(index=False)), values)


@pytest.mark.parametrize("word", ["", "NA", "nan", "?", "#N/A", " n/a "])
def test_a_missing_value_is_nan_and_keeps_its_row(read, word):
    assert_array_equal(read(CLEAN.replace("91.2", word))["mass"], [1707.35, np.nan, 125, 7.25])


def test_a_text_that_starts_like_a_comment_is_data(read):
    assert read("name,x\n#1,1.5\nb,2.5\n#3,3.5\nd,4.5\n")["x"].tolist() == [1.5, 2.5, 3.5, 4.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-7], "line 5 has 2 fields.*cut short"),
        (CLEAN.replace("91.2", "91,2"), "line 3 has 5 fields"),
        (CLEAN.replace("91.2", "about 91"), "line 3 has 'about 91' in the column 'mass'"),
        (CLEAN.replace("1707.35", "#DIV/0!"), "line 2 has '#DIV/0!'"),
        ("\n".join(ROWS).replace("1707.35", "oops"), "line 1 has 'oops'"),
        (CLEAN.replace("1707.35", '"1,707.35"'), "'1,707.35'.*thousands"),
        (GERMAN.replace("1707,35", "1.707"), "line 2 has '1.707'"),
        ("a\tb\n1,234\t5\n12,345\t6\n", "decimal mark or a thousands separator"),
        ("a;b\n1.234;5\n12.345;6\n", "decimal mark or a thousands separator"),
        (CLEAN.replace("0,b", '0,"b'), "line 3 has a quote"),
        (
            CLEAN.replace("\n", "\nGeV,none,count,text\n", 1),
            "lines 1 and 2 could both be the header",
        ),
        ("name,125,300\na,1.5,2.5\nb,3.5,4.5\n", "line 1 could be names or data"),
        (CLEAN.replace("eta", "mass"), "2 columns are called 'mass'"),
        (CLEAN.replace("eta,", ""), "3 names, but the rows have 4"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated or damaged"),
        ("", "is empty"),
    ],
)
def test_a_faulty_or_ambiguous_table_gets_a_message_with_the_cause(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous(read):
    assert read("a\tb\n1,234\t5\n", decimal=",")["a"].tolist() == [1.234]
    assert read("my,title\na,b\n1,2\n", skip_lines=1).to_dict("list") == {"a": [1], "b": [2]}
    assert read("10,20\n1,2\n", header=True, separator=",").to_dict("list") == {
        "10": [1],
        "20": [2],
    }


def test_blocks_keep_every_row_whatever_comes_late_in_the_file(tmp_path):
    n = 40_000
    lines = [f'{2**60 + i},{i},"two\nlines"' for i in range(n)]
    path = tmp_path / "long.csv"
    path.write_text("\n".join(["id,x,note", *lines, f"{2**60 + n},0.5,end"]))
    (table,) = open_tables(path)
    chunks = list(table.chunks(["id", "x"], rows=1000))
    assert len(chunks) > 5
    assert table.count_rows() == n + 1
    assert_array_equal(np.concatenate([c.columns["id"] - c.entries for c in chunks]), 2**60)
    assert chunks[-1].columns["x"][-1] == 0.5

    path.write_text("\n".join(["id,x,note", *lines, "1,oops,end"]))
    with pytest.raises(DataError, match="line 80,002 has 'oops'"):
        list(open_tables(path)[0].chunks(["x"], rows=1000))


@pytest.mark.parametrize("index", [False, True])
def test_numbered_names_above_a_whole_number_label_are_no_row(read, index):
    table = pd.DataFrame({0: [5.5, 3.2, 9.1], 1: [7.1, 2.2, 9.2], 2: [1, 0, 1]})
    assert read(table.to_csv(index=index))["2"].tolist() == [1, 0, 1]
    with pytest.raises(DataError, match="could be names or data"):
        read(table.astype(int).to_csv(index=index))


def test_one_column_with_decimal_commas_is_not_read_as_two(read):
    with pytest.raises(DataError, match="one with a decimal comma"):
        read("pt\n1,5\n2,25\n")
    assert read("pt\n1,5\n2,25\n", separator=";")["pt"].tolist() == [1.5, 2.25]


def test_row_names_that_r_kept_after_a_selection_shift_no_column(read):
    found = read('"a" "b"\n"5" 1.5 2\n"2" 2.5 3\n"9" -2 4\n')
    assert found["a"].tolist() == [1.5, 2.5, -2]


def test_ids_that_need_all_64_bits_stay_exact(read):
    ids = [2**64 - 1, 2**53 + 1]
    assert read(f"event,a\n{ids[0]},1\n{ids[1]},2\n")["event"].tolist() == ids
