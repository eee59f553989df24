import csv
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_core.calculate import calculate, describe, tables_of
from research_core.errors import FootnoteError
from tests.reading.conftest import quick
from tests.reading.samples import read

PLAIN = "city,day,amount\nKöln,2024-02-01,1234.5\nBonn,2024-02-13,-7\n"
VALUES = {"city": ["Köln", "Bonn"], "day": ["2024-02-01", "2024-02-13"], "amount": [1234.5, -7]}


def table_of(content, name="a.csv"):
    (table,) = tables_of(read(content, name)["text"])
    return table


def values(table):
    return {column.name: column.values for column in table.columns}


def column_of(*cells):
    return table_of("name\tvalue\n" + "".join(f"row\t{cell}\n" for cell in cells)).columns[1]


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        "city;day;amount\nKöln;01.02.2024;1.234,50 €\nBonn;13.02.2024;-7,00 €\n".encode("cp1252"),
        "sep=;\ncity;day;amount\nKöln;1 Feb 2024;1 234,5\nBonn;13-Feb-24;−7\n",
        'city, day, amount\nKöln, 2/1/2024, "$1,234.50"\nBonn, 2/13/2024, ($7.00)\n',
        'city,day,amount,\nKöln,"February 1, 2024",1234.5,\n\n,,,\nBonn,2024年2月13日,-7,\n',
        f"Sales report,,\nExported:,2024-03-01,\n,,\n{PLAIN}Total,,1227.5\n\nSource: our ledger\n",
        f"```csv\n{PLAIN}```\n".replace("1234.5", "１２３４．５"),
        PLAIN.replace("Bonn", "city,day,amount\nBonn"),
    ],
)
def test_tables_as_people_save_them(content):
    assert values(table_of(content)) == VALUES


def test_the_same_table_in_other_formats():
    html = "<table><tr><td>" + PLAIN.strip().replace(",", "<td>").replace("\n", "<tr><td>") + "</table>"
    records = (
        '{"city": "Köln", "day": "2024-02-01", "amount": 1234.5}\n{"amount": -7, "day": '
        '"2024-02-13", "city": "Bonn"}'
    )
    for content, name in ((html, "a.html"), (records, "a.jsonl"), (PLAIN.replace(",", "\t"), "a.txt")):
        assert values(table_of(content, name)) == VALUES


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (("01/02/2024", "03/04/2024"), "'01/02/2024' in row 1 may mean 2024-02-01 or 2024-01-02"),
        (("12", "1.234"), "'1.234' in row 2 may mean 1.234 or 1234"),
        (("1.5", "2.5", "2,5"), "'2,5' in row 3 is not a number"),
        (("4", "5", "<3"), "'<3' in row 3 is not a number"),
        (("$4", "€5"), "units differ"),
        (("007", "008"), ""),
    ],
)
def test_what_is_doubtful_stays_text_and_is_named(cells, note):
    column = column_of(*cells)
    assert (column.kind, column.values) == ("text", list(cells))
    assert note in column.note


def test_gaps_units_and_evidence_from_other_columns():
    column = column_of("15%", "n/a", "", "2.5 %")
    assert (column.values, column.unit) == ([15, None, None, 2.5], "%")
    assert values(table_of("a;b\n1.234;0,5\n")) == {"a": [1234], "b": [0.5]}
    assert values(table_of("price\n1,5\n2,25\n")) == {"price": [1.5, 2.25]}


def test_odd_shapes_are_described():
    assert "no header row" in describe(table_of("Bonn,1\nKöln,2\n"))
    assert "Row 2 has more cells" in describe(table_of("a,b\nx,1\ny,2,5\nz,3\n"))
    assert "total and is left out" in describe(table_of(f"{PLAIN}Total,,1227.5\n"))
    assert "days from 1899-12-30" in describe(table_of("date,n\n45323,1\n"))
    assert values(table_of("n,sum\n-,$\n1,2\n")) == {"n": [1], "sum ($)": [2]}
    assert values(table_of("city,2024\nBonn,3\n")) == {"city": ["Bonn"], "2024": [3]}
    assert values(table_of("city,area\n,km2\nBonn,141\n")) == {"city": ["Bonn"], "area (km2)": [141]}
    assert values(table_of('// Ours\n[{"a": "//,]",},]', "a.json")) == {"a": ["//,]"]}
    two = tables_of(read(f"{PLAIN}\nStaff\nname,role,years\nLi,cook,3\n", "a.csv")["text"])
    assert [(table.caption, table.row_count) for table in two] == [("", 2), ("Staff", 1)]


@quick
@given(
    st.lists(
        st.tuples(st.text('x|\\;,"я', min_size=1), st.integers(-(10**9), 10**9)), min_size=1, max_size=8
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_no_spelling_changes_a_value(rows, delimiter, marks):
    content = StringIO()
    spelled = [
        (f"n{name}", f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))) for name, cents in rows
    ]
    csv.writer(content, delimiter=delimiter).writerows([("name", "amount"), *spelled])
    expected = {"name": [name for name, _ in spelled], "amount": [cents / 100 for _, cents in rows]}
    assert values(table_of(content.getvalue())) == expected


async def test_output_input_and_script_become_a_source():
    script = "print(f\"The sum is {sum(row['amount'] for row in tables['t'])}.\")"
    document = await calculate(script, {"t": table_of(PLAIN), "unused": table_of("a,b\n1,2\n")}, "Sum")
    assert document.text.startswith("# Sum\n\n## Result\n\nThe sum is 1227.5.")
    assert script in document.text and '["Bonn", "2024-02-13", -7]' in document.text
    assert "unused" not in document.text


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("print(open('own.txt').read())", "PermissionError"),
        ("import socket", "socket"),
        ("while True: pass", "time limit"),
        ("text = 'x' * 10**10", "memory limit"),
        ("print('x' * 30000)", "more than 20,000 bytes"),
        ("tables['t'][0]['price']", "line 2: KeyError"),
        ("1 + 1", "printed nothing"),
    ],
)
async def test_a_failing_script_names_the_cause(script, cause, tmp_path):
    (tmp_path / "own.txt").write_text("private")
    with pytest.raises(FootnoteError, match=cause):
        await calculate(f"tables\n{script}", {"t": table_of(PLAIN)}, "Sum", seconds=1)
