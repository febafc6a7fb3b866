import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from components.records import Table, Tables
from components.verifier.tools import Tools

TABLE = Table(
    ["Team", "Gate", "", "Team", "Code"],
    [["Bay City", "1,200", "x", "b", "007"], ["O'Hare", "35.5", "", "c", "A1"]],
)


@pytest.fixture(scope="module")
def tools():
    instance = Tools(seconds=0.3, megabytes=32)
    yield instance
    instance.release()


@pytest.mark.parametrize(
    "language, code, result",
    [
        ("SQL", "SELECT SUM(Gate) FROM t", "1235.5"),
        ("SQL", "SELECT rowid, Code FROM t WHERE Team = 'bay city'", "0, 007"),
        ("SQL", "SELECT column_2, Team_3 FROM t", "x, b; NULL, c"),
        ("SQL", "SELECT same('1,200', Gate) FROM t", "yes; no, 35.5"),
        ("SQL", "SELECT 1 FROM t WHERE 0", "no rows"),
        ("Python", "sum(row['Gate'] for row in rows)", "1235.5"),
        ("Python", "same('3.33', 10 / 3) + same('3', 10 / 3)[:2]", "yesno"),
        ("Python", "print(len(tables['t']))", "2"),
        ("Python", "same('0.3', 0.1 + 0.2)", "yes"),
    ],
)
def test_result(tools, language, code, result):
    assert tools.run(TABLE, language, code) == result


def test_several_tables_join_by_name(tools):
    people = Table(["id", "name"], [["1", "Ana"], ["2", "Ben"]], "people")
    pets = Table(["owner", "pet"], [["2", "cat"]], "pets")
    code = "SELECT name, pets.rowid FROM people JOIN pets ON id = owner"
    assert tools.run(Tables([people, pets]), "SQL", code) == "Ben, 2"


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.mark.parametrize(
    "language, code, message",
    [
        ("SQL", 'SELECT "Gaet" FROM t', "no such column"),
        ("SQL", ENDLESS + "SELECT COUNT(*) FROM n", "timeout after 0.3 seconds"),
        (
            "SQL",
            ENDLESS + "SELECT i, zeroblob(900000) || i AS b FROM n ORDER BY b",
            "out of memory",
        ),
        ("SQL", "SELECT zeroblob(900000000)", "too big"),
        ("SQL", "DELETE FROM t", "only SELECT"),
        ("SQL", "SELECT 1 WHERE 0; DROP TABLE t", "only SELECT"),
        ("SQL", "ATTACH 'DIRECTORY/new.db' AS other", "only SELECT"),
        ("SQL", "VACUUM INTO 'DIRECTORY/new.db'", "only SELECT"),
        ("SQL", "PRAGMA writable_schema = 1", "only SELECT"),
        ("SQL", "SELECT load_extension('DIRECTORY/secret')", "not authorized"),
        ("SQL", "SELECT same(", "syntax error"),
        ("SQL", "SELECT \0 \ud800", "syntax error"),
        ("Python", "while True: pass", "TimeoutError"),
        ("Python", "'x' * 10**10", "MemoryError"),
        ("Python", "10 ** 10 ** 10", "OverflowError|MemoryError"),
        ("Python", "while True: print('x' * 9999)", "MemoryError"),
        ("Python", "def f(): return f()\nf()", "RecursionError"),
        ("Python", "import time\ntime.sleep(60)", "TimeoutError"),
        ("Python", "open('DIRECTORY/secret').read()", "PermissionError"),
        ("Python", "open('DIRECTORY/new', 'w').write('x')", "PermissionError"),
        (
            "Python",
            "from pathlib import Path\nPath('DIRECTORY/secret').unlink()",
            "PermissionError",
        ),
        ("Python", "import socket", "ModuleNotFoundError"),
        ("Python", "import subprocess", "ModuleNotFoundError"),
        ("Python", "1 +", "Expected an expression"),
    ],
)
def test_invalid_code_gives_its_error_and_has_no_effect(tools, tmp_path, language, code, message):
    (tmp_path / "secret").write_text("hidden")
    result = tools.run(TABLE, language, code.replace("DIRECTORY", str(tmp_path)))
    assert re.match(f"error: .*({message})", result) and "hidden" not in result
    assert [path.name for path in tmp_path.iterdir()] == ["secret"]
    assert tools.run(TABLE, "SQL", "SELECT COUNT(*) FROM t") == "2"
    assert tools.run(TABLE, "Python", "len(rows)") == "2"


@pytest.mark.parametrize(
    "language, code", [("SQL", ENDLESS + "SELECT i FROM n"), ("Python", "list(range(99999))")]
)
def test_long_result_is_truncated(tools, language, code):
    result = tools.run(TABLE, language, code)
    assert len(result) < 320 and result.endswith("(cut)")


def test_concurrent_calls(tools):
    with ThreadPoolExecutor(16) as pool:
        results = pool.map(lambda _: tools.run(TABLE, "SQL", "SELECT COUNT(*) FROM t"), range(500))
    assert set(results) == {"2"}
