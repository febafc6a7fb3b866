"""Parses one SELECT, and resolves each column in it to the table that it reads."""

from dataclasses import dataclass

import sqlglot
from sqlglot import exp

from components.tables.sql.schema import QueryError, SqlColumn, SqlTable

MAX_QUERY_LENGTH = 4000
MAX_NODE_COUNT = 5000  # after common table expressions are inlined
# Keys of `Expression.meta`. They hold indices, because sqlglot deep-copies `meta`.
SOURCE, COLUMN, SELECT = "source", "column", "select"


@dataclass(frozen=True)
class Source:
    """One occurrence of a table in a FROM or JOIN clause."""

    index: int
    table: SqlTable
    table_index: int
    alias: str
    select_index: int


class ParsedQuery:
    """`selects` lists every SELECT of `tree`, each after those that are nested in it."""

    def __init__(self, sql: str, tables: list[SqlTable]) -> None:
        self.tree = _parse_select(sql)
        _inline_common_tables(self.tree)
        self.selects = _list_selects(self.tree)
        self.sources: list[Source] = []
        for index, select in enumerate(self.selects):
            select.meta[SELECT] = index
            self._register_sources(select, tables)
            self._expand_stars(select)
        for column in self.tree.find_all(exp.Column):
            self._resolve_column(column)

    def get_source(self, node: exp.Expr) -> Source | None:
        """Return the source of a table, a column or `rowid`; None for any other node."""
        index = node.meta_get(SOURCE)
        return None if index is None else self.sources[index]

    def get_column(self, node: exp.Expr) -> SqlColumn | None:
        """Return the table column that `node` is a plain reference to."""
        index = node.meta_get(COLUMN)
        return None if index is None else self.sources[node.meta[SOURCE]].table.columns[index]

    def list_sources(self, select: exp.Expr) -> list[Source]:
        return [source for source in self.sources if source.select_index == select.meta[SELECT]]

    def is_correlated(self, query: exp.Expr) -> bool:
        """Whether `query` reads a column of an enclosing SELECT."""
        inner = {select.meta[SELECT] for select in query.find_all(exp.Select)}
        sources = filter(None, map(self.get_source, query.find_all(exp.Column)))
        return any(source.select_index not in inner for source in sources)

    def _register_sources(self, select: exp.Select, tables: list[SqlTable]) -> None:
        indices = {table.name.casefold(): index for index, table in enumerate(tables)}
        for relation in list_relations(select):
            index = indices.get(relation.name.casefold())
            if isinstance(relation, exp.Table) and index is not None:
                relation.meta[SOURCE] = len(self.sources)
                alias, select_index = relation.alias_or_name, select.meta[SELECT]
                self.sources.append(
                    Source(len(self.sources), tables[index], index, alias, select_index)
                )

    def _expand_stars(self, select: exp.Select) -> None:
        items: list[exp.Expr] = []
        for item in select.expressions:
            if not item.is_star or isinstance(item, exp.Subquery):
                items.append(item)
                continue
            for relation in list_relations(select):
                alias, source = relation.alias_or_name, self.get_source(relation)
                if item.text("table").casefold() not in ("", alias.casefold()):
                    continue
                if source is None:
                    items.append(exp.Column(this=exp.Star(), table=exp.to_identifier(alias)))
                else:
                    items += [exp.column(c.name, alias, quoted=True) for c in source.table.columns]
        select.set("expressions", items)

    def _resolve_column(self, node: exp.Column) -> None:
        select = node.parent_select
        if select and isinstance(node.parent, exp.Ordered) and not node.table:
            aliases = {item.alias.casefold() for item in select.expressions}
            if node.name.casefold() in aliases:  # in ORDER BY, an alias hides a column
                return
        while select is not None:
            for source in self.list_sources(select):
                if node.table.casefold() not in ("", source.alias.casefold()):
                    continue
                if column := source.table.find_column(node.name):
                    node.meta.update({SOURCE: source.index, COLUMN: column.index})
                    return
                if node.name.casefold() == "rowid":
                    node.meta[SOURCE] = source.index
                    return
            select = select.parent_select


def list_relations(select: exp.Expr) -> list[exp.Expr]:
    """Return the tables and derived tables of a SELECT's FROM and JOIN clauses."""
    clauses = [select.args.get("from_"), *(select.args.get("joins") or [])]
    return [clause.this for clause in clauses if clause]


def find_in_select[T: exp.Expr](node: exp.Expr, node_type: type[T]) -> list[T]:
    """Return the nodes of `node_type` under `node`, without those in its subqueries."""
    nodes = node.dfs(prune=lambda child: child is not node and isinstance(child, exp.Select))
    return [child for child in nodes if isinstance(child, node_type)]


def is_aggregate(select: exp.Select) -> bool:
    """Whether `select` merges rows. `max(a, b)` and window functions do not."""
    return bool(select.args.get("group")) or any(
        not isinstance(function.parent, exp.Window)
        and not (isinstance(function, exp.Max | exp.Min) and function.expressions)
        and (isinstance(function, exp.AggFunc) or function.name.lower() == "total")
        for function in find_in_select(select, exp.Func)
    )


def _parse_select(sql: str) -> exp.Expr:
    if len(sql) > MAX_QUERY_LENGTH:
        raise QueryError(f"the query is longer than {MAX_QUERY_LENGTH} characters")
    try:
        statements = [statement for statement in sqlglot.parse(sql, read="sqlite") if statement]
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        details = getattr(error, "errors", None)
        position = f" near '{details[0]['highlight']}'" if details else ""
        raise QueryError(f"syntax error{position}") from None
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise QueryError("only SELECT is allowed")
    return statements[0].unnest()


def _inline_common_tables(tree: exp.Expr) -> None:
    """Replace each reference to a non-recursive WITH table by a derived table."""
    for clause in list(tree.find_all(exp.With)):
        definitions, query = clause.expressions, clause.parent
        if not query or clause.recursive or any(d.alias_column_names for d in definitions):
            continue
        for definition in list(definitions):
            definition.pop()
            for table in list(query.find_all(exp.Table)):
                if table.name.casefold() == definition.alias.casefold():
                    table.replace(definition.this.subquery(table.alias_or_name))
            if sum(1 for _ in tree.walk()) > MAX_NODE_COUNT:
                raise QueryError("the query is too complex")
        clause.pop()


def _list_selects(node: exp.Expr) -> list[exp.Select]:
    nested = [select for child in node.iter_expressions() for select in _list_selects(child)]
    return [*nested, node] if isinstance(node, exp.Select) else nested
