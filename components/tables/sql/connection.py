"""An in-memory SQLite database that can only be read, within limits of time and memory."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import apsw

from components.tables.sql.functions import FUNCTIONS, compare_folded
from components.tables.sql.schema import QueryError, SqlColumn, SqlTable, SqlValue

MEGABYTE = 1024**2
MAX_LIKE_PATTERN_LENGTH = 200
READ_ACTIONS = (apsw.SQLITE_SELECT, apsw.SQLITE_READ, apsw.SQLITE_FUNCTION, apsw.SQLITE_RECURSIVE)
# SQLite's heap limit applies to the whole process, and a server's replies arrive in threads.
EXECUTION_LOCK = threading.RLock()


@dataclass(frozen=True)
class Limits:
    """What one statement may use."""

    seconds: float = 5.0  # of CPU time
    megabytes: int = 256
    value_megabytes: int = 1


class ReadOnlyConnection:
    def __init__(self, tables: list[SqlTable]) -> None:
        self._tables = tables
        self._connection = connection = apsw.Connection(":memory:")
        connection.pragma("temp_store", "memory")
        # By default SQLite reads an unknown double-quoted column as a string.
        connection.config(apsw.SQLITE_DBCONFIG_DQS_DML, 0)
        connection.create_collation("folded", compare_folded)
        for name, function in (FUNCTIONS | {"cell_text": self._get_cell_text}).items():
            self.register_function(name, function)
        with connection:
            for table in tables:
                self._insert_table(table)
        connection.limit(apsw.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, MAX_LIKE_PATTERN_LENGTH)
        connection.authorizer = lambda action, *_: (
            apsw.SQLITE_OK if action in READ_ACTIONS else apsw.SQLITE_DENY
        )

    def register_function(self, name: str, function: Callable[..., Any]) -> None:
        with EXECUTION_LOCK:
            self._connection.create_scalar_function(name, function, deterministic=True)

    def fetch_rows(
        self, sql: str, limits: Limits, max_rows: int | None = None
    ) -> list[tuple[SqlValue, ...]]:
        """Run `sql` as it is, without the dialect's rewriting. Raises QueryError."""
        with EXECUTION_LOCK:
            deadline = time.thread_time() + limits.seconds
            self._connection.set_progress_handler(lambda: time.thread_time() > deadline, 1000)
            self._connection.limit(apsw.SQLITE_LIMIT_LENGTH, limits.value_megabytes * MEGABYTE)
            apsw.hard_heap_limit(apsw.memory_used() + limits.megabytes * MEGABYTE)
            cursor = self._connection.cursor()
            try:
                return _read_rows(cursor.execute(sql, can_cache=False), limits, max_rows)
            except apsw.InterruptError:
                raise QueryError(f"timeout after {limits.seconds:g} seconds") from None
            except apsw.AuthError:
                raise QueryError("only SELECT is allowed") from None
            except MemoryError:
                raise QueryError("out of memory") from None
            except (apsw.Error, ValueError, TypeError, LookupError, ArithmeticError) as error:
                names = ", ".join(table.identifier for table in self._tables)
                hint = f" (the tables are {names})" if "no such table" in str(error) else ""
                raise QueryError(f"{error}{hint}") from None
            finally:
                cursor.close(True)
                apsw.hard_heap_limit(0)

    def _insert_table(self, table: SqlTable) -> None:
        name = table.identifier
        identifiers = ", ".join(column.identifier for column in table.columns)
        self._connection.execute(
            f"CREATE TABLE {name} ({', '.join(map(_declare_column, table.columns))})"
        )
        rows = list(zip(*(column.values for column in table.columns), strict=True))
        self._connection.executemany(
            f"INSERT INTO {name} (rowid, {identifiers}) VALUES (?{', ?' * len(table.columns)})",
            ((table.offset + row, *rows[row]) for row in table.rows),
        )

    def _get_cell_text(self, table_index: int, rowid: int | None, column_index: int) -> str | None:
        table = self._tables[table_index]
        if rowid is None:  # the unmatched side of an outer join
            return None
        return table.columns[column_index].get_text(rowid - table.offset) or None


def _read_rows(cursor: Any, limits: Limits, max_rows: int | None) -> list[tuple[SqlValue, ...]]:
    """Fetched rows leave SQLite's heap, so their size is counted here."""
    rows, size = [], 0
    for row in islice(cursor, max_rows):
        rows.append(row)
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if size > limits.megabytes * MEGABYTE:
            raise MemoryError
    return rows


def _declare_column(column: SqlColumn) -> str:
    affinity = "NUMERIC" if column.kind in ("number", "duration") else "TEXT"
    # NOCASE gives the same order on ASCII text, without a call into Python for each comparison.
    collation = "NOCASE" if column.is_ascii else "folded"
    return f"{column.identifier} {affinity} COLLATE {collation}"
