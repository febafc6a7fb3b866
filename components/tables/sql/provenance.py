"""Finds the rows that contribute to a query's result, by rewriting it to select their `rowid`."""

from dataclasses import replace

from sqlglot import exp

from components.tables.sql.connection import Limits, ReadOnlyConnection
from components.tables.sql.parsing import ParsedQuery, find_in_select, is_aggregate, list_relations
from components.tables.sql.rewriting import call_function, generate_sqlite
from components.tables.sql.schema import QueryError

# The added result column. It lists `rowid * source_count + source_index`, separated by commas.
ROW_IDS = "footnote_row_ids"
MAX_ROW_ID_MEGABYTES = 64


def find_contributing_rows(
    query: ParsedQuery, connection: ReadOnlyConnection, limits: Limits
) -> list[list[int]]:
    """Return the `rowid`s of each of `query.sources`, in the order of the result."""
    rows: list[dict[int, None]] = [{} for _ in query.sources]
    limits = replace(limits, value_megabytes=MAX_ROW_ID_MEGABYTES)
    for select in query.selects:
        sources = [query.get_source(table) for table in select.find_all(exp.Table)]
        if not any(sources) or _is_traced_by_parent(query, select):
            continue
        try:
            traced = _add_row_ids(query, select.copy(), is_scalar(select))
            results = connection.fetch_rows(generate_sqlite(query, traced), limits)
        except QueryError:
            # A part of a recursive query cannot run alone. Any of its rows may have contributed.
            for source in filter(None, sources):
                table = source.table
                rows[source.index] |= dict.fromkeys(table.offset + row for row in table.rows)
            continue
        for *_, row_ids in results:
            for row_id in filter(None, str(row_ids or "").split(",")):
                rowid, source_index = divmod(int(row_id), len(query.sources))
                rows[source_index][rowid] = None
    return [list(rowids) for rowids in rows]


def is_scalar(select: exp.Expr) -> bool:
    """Whether `select` is a subquery of which only the first row is used."""
    if isinstance(select.parent, exp.Exists):
        return True
    subquery = select.parent
    while isinstance(subquery, exp.Subquery) and isinstance(subquery.parent, exp.Subquery):
        subquery = subquery.parent
    return (
        isinstance(subquery, exp.Subquery)
        and subquery.arg_key != "query"
        and not (isinstance(subquery.parent, exp.From | exp.Join | exp.SetOperation))
    )


def _is_traced_by_parent(query: ParsedQuery, select: exp.Select) -> bool:
    return _is_traceable_table(select.parent) or _is_correlated_subquery(query, select)


def _is_traceable_table(relation: exp.Expr | None) -> bool:
    """Whether `relation` is a derived table whose rows depend on no rows but their own."""
    return (
        isinstance(relation, exp.Subquery)
        and isinstance(relation.parent, exp.From | exp.Join)
        and isinstance(select := relation.this, exp.Select)
        and not select.args.get("offset")
        and not find_in_select(select, exp.Window)
    )


def _is_correlated_subquery(query: ParsedQuery, select: exp.Select) -> bool:
    return select.parent_select is not None and query.is_correlated(select)


def _add_row_ids(query: ParsedQuery, select: exp.Select, first_row_only: bool) -> exp.Select:
    """Append ROW_IDS to `select` in place. The other columns stay, as ORDER BY may name them."""
    parts: list[exp.Expr] = []
    for inner in find_in_select(select, exp.Select)[1:]:
        if _is_correlated_subquery(query, inner):
            traced = _add_row_ids(query, inner.copy(), is_scalar(inner))
            merged = call_function("group_concat", exp.column(ROW_IDS))
            parts.append(exp.select(merged).from_(traced.subquery()).subquery())
    for index, relation in enumerate(list_relations(select)):
        if source := query.get_source(relation):
            rowid = exp.column("rowid", source.alias, quoted=True)
            parts.append(rowid * len(query.sources) + source.index)
        elif _is_traceable_table(relation):
            _add_row_ids(query, relation.this, first_row_only=False)
            alias = relation.alias or f"derived_{index}"
            relation.set("alias", exp.TableAlias(this=exp.to_identifier(alias, quoted=True)))
            parts.append(exp.column(ROW_IDS, alias, quoted=True))
    row_ids = call_function("concat_ws", ",", *parts or [exp.null()])
    if select.args.get("distinct") and not is_aggregate(select):
        _replace_distinct_by_grouping(query, select)
    if is_aggregate(select):
        row_ids = call_function("group_concat", row_ids)
    _extend_limit(select, first_row_only)
    return select.select(exp.alias_(row_ids, ROW_IDS), copy=False)


def _replace_distinct_by_grouping(query: ParsedQuery, select: exp.Select) -> None:
    """DISTINCT keeps the order of first occurrence, which GROUP BY must be told."""
    select.set("distinct", None)
    select.group_by(*map(exp.convert, range(1, len(select.expressions) + 1)), copy=False)
    for source in query.list_sources(select):
        first_rowid = call_function("min", exp.column("rowid", source.alias, quoted=True))
        select.order_by(first_rowid, copy=False)


def _extend_limit(select: exp.Select, first_row_only: bool) -> None:
    """Include the rows that OFFSET skips, and every row that a window function reads."""
    limit, offset = (select.args.get(name) for name in ("limit", "offset"))
    count = exp.convert(1) if first_row_only else limit and limit.expression
    select.set("offset", None)
    if count is None or isinstance(count, exp.Neg) or find_in_select(select, exp.Window):
        select.set("limit", None)
    else:
        select.set("limit", exp.Limit(expression=count + offset.expression if offset else count))
