from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from components.records import Document, Documents, Table, Tables
from components.tables.sql.database import Database, get_database
from components.tables.sql.schema import QueryError

ORDERS = Table(
    ["Customer", "Status", "Amount", "Date", "Result"],
    [
        ["Zoë", "Paid", "$1,200.50", "March 5, 2024", "W 24-10"],
        ["Ben", "Refunded", "($300.00)", "March 20, 2024", "L 3-7"],
        ["Ana", "paid", "N/A", "April 1, 2023", "W 7-0"],
        ["Ben", "Paid", "$99.50", "December 24, 2024", "Bye"],
        ["Total", "", "$1,000.00", "", ""],
    ],
)


def execute(sql, evidence=ORDERS):
    return get_database(evidence).execute(sql)


@pytest.mark.parametrize(
    "sql, answer",
    [
        ("select Amount from t where Customer = 'ZOE'", "$1,200.50"),
        ("select Customer from t where Customer like '%oe'", "Zoë"),
        ("select count(*) from t where Customer not like 'b%'", "2"),
        ("select count(*) from t where Status = 'PAID'", "3"),
        ("select sum(Amount) from t", "1000"),
        ("select avg(Amount) from t", "333.333333333"),
        ("select max(Amount) from t", "$1,200.50"),
        ("select Customer, Amount from t order by 2 limit 1", ["Ben", "($300.00)"]),
        ("select count(*) from t where Amount is null", "1"),
        ("select Customer from t where Amount = '$99.50'", "Ben"),
        ("select count(*) / 8 from t", "0.5"),
        ("select Date from t order by Date limit 1", "April 1, 2023"),
        ("select count(*) from t where Date = 'March 2024'", "2"),
        ("select count(*) from t where Date > '10 March 2024'", "2"),
        ("select count(*) from t where Date between '2024-03-05' and '2024-03-20'", "2"),
        ("select count(*) from t where Date >= 2024", "3"),
        ("select count(*) from t where Date like '2024-03%' or Date like '%april%'", "3"),
        ("select count(*) from t where year(Date) = '2024' and quarter(Date) = 1", "2"),
        ("select count(*) from t where strftime('%m', Date) = 3", "2"),
        ("select sum(num(Result)) from t", "34"),
        ("select count(*) from t where Result > 5", "2"),
        ("select num('3rd'), num('T4'), num('1:30'), num(2.5)", ["3", "4", "90", "2.5"]),
        ("select * from t where rowid = 3", ORDERS.rows[3]),
        ("select distinct Customer from t", ["Zoë", "Ben", "Ana"]),
        ("with a as (select * from t) select Amount from a where Customer = 'Zoë'", "$1,200.50"),
        ("select Amount from t where Customer = 'Ana'", ""),
        ("select sum(Amount) from t where Customer = 'nobody'", ""),
    ],
)
def test_answer(sql, answer):
    assert execute(sql).answer == answer


@pytest.mark.parametrize(
    "sql, citations",
    [
        ("select sum(Amount) from t where Customer = 'Ben'", {(1, 0), (1, 2), (3, 0), (3, 2)}),
        ("select Customer from t order by Amount desc limit 1", {(0, 0), (0, 2)}),
        ("select Status from t order by rowid limit 1 offset 1", {(0, 1), (1, 1)}),
        ("select count(*) from t", {(0, 0), (1, 0), (2, 0), (3, 0)}),
        ("select count(*) from t where Status = 'Open'", set()),
        ("select Customer from t group by 1 order by count(*) desc limit 1", {(1, 0), (3, 0)}),
        ("select distinct Status from t limit 1", {(0, 1), (2, 1), (3, 1)}),
        (
            "select Status from t where rowid = (select rowid from t where Customer = 'Ben') + 1",
            {(1, 0), (2, 1)},
        ),
        (
            "select Customer from t where Customer not in "
            "(select Customer from t where Status = 'Paid' and rowid > 0)",
            {(0, 0), (2, 0), (2, 1), (3, 0), (3, 1)},
        ),
        (
            "select n from (select count(*) n from t group by Customer) order by n desc limit 1",
            {(1, 0), (3, 0)},
        ),
        (
            "select Result from t a where rowid = 1 and exists "
            "(select 1 from t b where b.Customer = a.Customer and b.rowid > a.rowid)",
            {(1, 4), (1, 0), (3, 0)},
        ),
    ],
)
def test_citations(sql, citations):
    assert set(execute(sql).citations) == citations


def test_steps_describe_each_operation():
    steps = execute("select sum(Amount) from t where Status = 'Paid' and month(Date) != 4").steps
    assert [step.text for step in steps] == [
        "Kept the 2 rows where Status is Paid and the month of Date is not April.",
        "Added their Amount: 1300.",
    ]
    assert steps[1].citations == [(0, 2), (3, 2)]


def test_join_cites_rows_of_both_tables():
    people = Table(["id", "name"], [["1", "Ana"], ["2", "Ben"]], "people")
    pets = Table(["owner", "pet"], [["1", "dog"], ["2", "cat"]], "pets")
    sql = "select p.name from people p join pets on p.id = owner where pet = 'cat'"
    result = execute(sql, Tables([people, pets]))
    assert (result.answer, set(result.citations)) == ("Ben", {(1, 0), (1, 1), (3, 0), (3, 1)})


def test_documents_are_a_table_numbered_from_one():
    documents = Documents([Document("A", "x"), Document("B", "y")])
    assert execute("select rowid from t where title = 'b'", documents).values == [(2,)]


@pytest.mark.parametrize(
    "sql, message",
    [
        ('select "Amuont" from t', "no such column"),
        ("select sum(Result) from t", "is a text column"),
        ("select 1 from t where Date > 'soon'", "'soon' is not a date"),
        ("update t set Amount = 1", "only SELECT"),
        ("select 1 from orders", r"no such table: orders \(the tables are t\)"),
        ("select 1; select 2", "only SELECT"),
        ("select from where", "syntax error"),
        ("select " + "(" * 900 + "1" + ")" * 900, "syntax error"),
        ("select 1" + " + 1" * 2000, "longer than"),
    ],
)
def test_error_message(sql, message):
    with pytest.raises(QueryError, match=message):
        execute(sql)


def test_ambiguous_column_refuses_order_but_can_be_read():
    table = Table(["Name", "Date"], [["a", "03/04/2026"], ["b", "04/03/2026"]])
    assert execute("select Date from t where Name = 'a'", table).answer == "03/04/2026"
    with pytest.raises(QueryError, match="Cannot compute with column 'Date'"):
        execute("select Name from t order by Date limit 1", table)


@pytest.mark.parametrize(
    "cells, sql, answer",
    [
        (["900", "1200", "<5", "85"], "select max(x) from t", "1200"),
        (["10:00 AM", "1:15 PM", "9:30 AM"], "select x from t order by x limit 1", "9:30 AM"),
        (["1.200,50", "2,5", "ca. 30", "offen"], "select sum(num(x)) from t", "1233"),
        (["March", "April"], "select month(x) from t limit 1", "3"),
        (["20240314", "20240401"], "select month(x) from t limit 1", "3"),
    ],
)
def test_column_of_irregular_cells(cells, sql, answer):
    assert execute(sql, Table(["x"], [[cell] for cell in cells])).answer == answer


def test_step_names_the_cells_that_a_sum_skips():
    table = Table(["x"], [["10"]] * 60 + [["ask Ana"], ["N/A"]])
    (step,) = execute("select sum(x) from t", table).steps
    assert step.text == "Added the x: 600. Skipped 1 with no value, such as 'ask Ana'."


CONDITIONS = ["1", "g = 'x'", "n > 3", "g != 'y' and m <= 6", "g in ('x', 'z') or n = 2"]
QUERIES = [
    "select k from t where {}",
    "select count(*) from t where {}",
    "select sum(n), avg(m) from t where {}",
    "select k from t where {} order by n desc limit 2",
    "select k from t where {} order by n limit 1 offset 1",
    "select distinct g from t where {} limit 2",
    "select g, sum(n) from t where {} group by g order by sum(n) desc, g limit 1",
    "select g from t where {} group by g having count(*) > 1",
    "select k from t where rowid = (select rowid from t where {}) + 1",
    "select k from t where n = (select max(n) from t where {})",
    "select g from t where g not in (select g from t where {})",
    "select g from t except select g from t where {}",
    "select max(s) from (select sum(m) s from t where {} group by g)",
    "select k from t a where ({}) and n = (select max(n) from t b where b.g = a.g)",
]
ROWS = st.lists(
    st.tuples(st.sampled_from("xyz"), st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=7
)
SQL = st.builds(str.format, st.sampled_from(QUERIES), st.sampled_from(CONDITIONS))


def build_table(rows):
    return Table(
        ["k", "g", "n", "m"], [[f"key {chr(97 + i)}", *map(str, r)] for i, r in enumerate(rows)]
    )


@settings(max_examples=150)
@given(ROWS, SQL)
def test_cited_cells_alone_reproduce_the_answer(rows, sql):
    table = build_table(rows)
    result = execute(sql, table)
    cited = set(result.citations)
    # Uncited rows are removed, and uncited cells of the other rows get unrelated values.
    (original,) = get_database(table).tables
    replacement = ["other", "w", "50", "50"]
    masked = [
        [cell if (r, c) in cited else replacement[c] for c, cell in enumerate(row)]
        for r, row in enumerate(table.rows)
    ]
    (reduced,) = get_database(replace(table, rows=masked)).tables
    reduced = replace(reduced, rows=sorted({row for row, _ in cited}))
    # A row that only one of two SELECTs cites has its other cells hidden from both.
    if len(result.query.sources) > 1:
        reduced = replace(original, rows=reduced.rows)
    assert Database([reduced]).execute(sql).answer == result.answer


@settings(max_examples=150)
@given(ROWS, SQL, st.data())
def test_changing_an_uncited_cell_keeps_the_answer(rows, sql, data):
    table = build_table(rows)
    result = execute(sql, table)
    row, column = data.draw(st.tuples(st.integers(0, len(rows) - 1), st.integers(1, 3)))
    changed_rows = [list(cells) for cells in table.rows]
    changed_rows[row][column] = data.draw(st.sampled_from("xyz" if column == 1 else "0123456789"))
    changed = execute(sql, replace(table, rows=changed_rows))
    if (row, column) not in result.citations and changed.rowids == result.rowids:
        assert changed.answer == result.answer


TOKENS = (
    "select from t where and or not in like is null ( ) ( ) , * = < + / - group by order limit 1 "
    "offset distinct count sum max num year Amount Date Status rowid 'x' 'May 2024' union as join"
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=6))
def test_any_query_gives_a_result_or_a_query_error(tokens):
    for sql in (
        f"select Date from t where {' '.join(tokens)}",
        f"select {' '.join(tokens)} from t",
    ):
        try:
            result = execute(sql)
        except QueryError:
            continue
        assert result.steps and all(map(ORDERS.contains_citation, result.citations))
