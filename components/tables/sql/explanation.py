"""Writes one step in plain English for each operation of a query, with the cells that it reads."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from components.records import Citation, Step, StepKind
from components.tables.cells import is_missing
from components.tables.sql.parsing import ParsedQuery, find_in_select, is_aggregate
from components.tables.sql.provenance import is_scalar
from components.tables.sql.rewriting import get_function_name
from components.tables.sql.schema import QueryError
from components.tables.sql.wording import ExpressionWriter

MAX_LISTED_ROWS = 5
AGGREGATE_PHRASES: dict[type[exp.Expr], str] = {
    exp.Sum: "Added their {}",
    exp.Avg: "Averaged their {}",
    exp.Max: "Took their highest {}",
    exp.Min: "Took their lowest {}",
}
SET_OPERATION_STEPS: dict[type[exp.Expr], str] = {
    exp.Union: "Combined the results.",
    exp.Intersect: "Kept the values that are in both results.",
    exp.Except: "Removed the second result's values from the first.",
}

Evaluator = Callable[[exp.Expr], list[list[str]]]


class Explainer:
    """`rowids` holds each source's contributing rows; `evaluate` runs a part of the query."""

    def __init__(self, query: ParsedQuery, rowids: list[list[int]], evaluate: Evaluator) -> None:
        self._query, self._rowids, self._evaluate = query, rowids, evaluate
        self._describe = ExpressionWriter(query, self._describe_result).describe

    def build_steps(self) -> list[Step]:
        steps = [step for select in self._query.selects for step in self._explain_select(select)]
        if (tree := self._query.tree) and type(tree) in SET_OPERATION_STEPS:
            steps.append(Step(SET_OPERATION_STEPS[type(tree)], [], "reasoning"))
        return steps

    def _explain_select(self, select: exp.Select) -> Iterator[Step]:
        for join in select.args.get("joins") or []:
            condition = f" where {self._describe(on)}" if (on := join.args.get("on")) else ""
            yield self._build_step(f"Joined {join.alias_or_name}{condition}", join, "retrieval")
        if where := select.args.get("where"):
            yield self._build_step(self._describe_filter(select, where.this), where, "retrieval")
        if group := select.args.get("group"):
            keys = " and ".join(self._describe_term(select, key) for key in group.expressions)
            yield self._build_step(f"Grouped the rows by {keys}", group, "schema")
        if having := select.args.get("having"):
            text = f"Kept the groups where {self._describe(having.this)}"
            yield self._build_step(text, having, "schema")
        if clause := select.args.get("order") or select.args.get("limit"):
            yield self._build_step(self._describe_ranking(select), clause, "schema")
        citations = [c for item in select.expressions for c in self._cite_columns(item)]
        citations += self._cite_unread_sources(select)
        text = f"{self._describe_projection(select)}: {self._describe_result(select)}."
        text += self._describe_unparsed_cells(select)
        kind: StepKind = "schema" if citations or self._query.list_sources(select) else "reasoning"
        yield Step(text, list(dict.fromkeys(citations)), kind)

    def _build_step(self, text: str, clause: exp.Expr, kind: StepKind) -> Step:
        return Step(f"{text}.", self._cite_columns(clause), kind)

    def _cite_columns(self, clause: exp.Expr) -> list[Citation]:
        cells: dict[Citation, None] = {}
        for node in find_in_select(clause, exp.Column):
            source, column = self._query.get_source(node), self._query.get_column(node)
            if source and column:
                cells |= dict.fromkeys((row, column.index) for row in self._rowids[source.index])
        return list(cells)

    def _cite_unread_sources(self, select: exp.Select) -> list[Citation]:
        """A row of which no column is read, as under `count(*)`, is cited by its first cell."""
        read = {
            self._query.get_source(node)
            for node in select.find_all(exp.Column)
            if self._query.get_column(node)
        }
        sources = (source for source in self._query.list_sources(select) if source not in read)
        return [(row, 0) for source in sources for row in self._rowids[source.index]]

    def _describe_unparsed_cells(self, select: exp.Select) -> str:
        """Name the cells that an aggregate or a sort skips because they have no typed value."""
        texts = []
        for node in find_in_select(select, exp.Column):
            source, column = self._query.get_source(node), self._query.get_column(node)
            if not (source and column and column.has_missing and column.kind != "text"):
                continue
            if isinstance(node.parent, (*AGGREGATE_PHRASES, exp.Ordered)):
                table, is_sorted = source.table, isinstance(node.parent, exp.Ordered)
                contributing = (rowid - table.offset for rowid in self._rowids[source.index])
                rows = table.rows if is_sorted else contributing
                texts += [column.get_text(row) for row in rows if column.values[row] is None]
        unparsed = [text for text in texts if not is_missing(text)]
        return (
            f" Skipped {len(unparsed):,} with no value, such as '{unparsed[0]}'."
            if unparsed
            else ""
        )

    def _describe_filter(self, select: exp.Select, condition: exp.Expr) -> str:
        if isinstance(condition, exp.EQ) and condition.left.name.lower() == "rowid":
            shift = condition.right
            if isinstance(shift, exp.Add | exp.Sub) and shift.right == exp.convert(1):
                side = "after" if isinstance(shift, exp.Add) else "before"
                return f"Moved to the row {side} row {self._describe(shift.left)}"
        clauses = select.copy().args
        counting = exp.Select(
            expressions=[exp.Count(this=exp.Star())],
            **{name: clauses.get(name) for name in ("from_", "joins", "where")},
        )
        try:
            row_count = int(self._evaluate(counting)[0][0])
        except QueryError:  # a correlated subquery has no single count
            return f"Kept the rows where {self._describe(condition)}"
        rows = {0: "Found no row", 1: "Kept the row"}.get(row_count, f"Kept the {row_count:,} rows")
        return f"{rows} where {self._describe(condition)}"

    def _describe_ranking(self, select: exp.Select) -> str:
        order, limit, offset = (select.args.get(name) for name in ("order", "limit", "offset"))
        noun = "group" if select.args.get("group") else "row"
        count = self._describe(limit.expression) if limit else ""
        taken = noun if count == "1" else f"{count} {noun}s"
        skipped = f", after skipping {self._describe(offset.expression)}" if offset else ""
        if order is None:
            return f"Took the first {taken}{skipped}"
        keys = [self._describe_term(select, term.this) for term in order.expressions]
        is_descending = bool(order.expressions[0].args.get("desc"))
        if limit is None:
            direction = "highest" if is_descending else "lowest"
            return f"Sorted the {noun}s by {', then '.join(keys)}, {direction} first"
        first_key = order.expressions[0].this
        if first_key.name.lower() == "rowid":
            return f"Took the {'last' if is_descending else 'first'} {taken}{skipped}"
        column = self._query.get_column(first_key)
        extremes = (
            ("earliest", "latest") if column and column.kind == "date" else ("lowest", "highest")
        )
        key = ", then ".join(keys).removeprefix("the ")
        return f"Took the {taken} with the {extremes[is_descending]} {key}{skipped}"

    def _describe_term(self, select: exp.Select, term: exp.Expr) -> str:
        """A term of GROUP BY or ORDER BY may name a result column by position or alias."""
        for position, item in enumerate(select.expressions, 1):
            is_alias = not self._query.get_source(term) and item.alias and item.alias == term.name
            if is_alias or term == exp.convert(position):
                return self._describe(item)
        return self._describe(term)

    def _describe_projection(self, select: exp.Select) -> str:
        first, *others = items = [item.unalias() for item in select.expressions]
        if not others and not select.args.get("group"):
            if isinstance(first, exp.Count) and isinstance(first.this, exp.Star):
                return "Counted them" if select.args.get("where") else "Counted the rows"
            if isinstance(first, exp.Count):
                return self._describe(first).replace("the number of", "Counted the", 1)
            if type(first) in AGGREGATE_PHRASES and is_aggregate(select):
                phrase = AGGREGATE_PHRASES[type(first)]
                phrase = phrase if select.args.get("where") else phrase.replace("their", "the")
                return phrase.format(self._describe(first.this))
        names = " and ".join(map(self._describe, items))
        if all(self._query.get_column(_strip_num(item)) for item in items):
            return f"Read the {'different ' if select.args.get('distinct') else ''}{names}"
        return f"{'Read' if self._query.get_source(first) else 'Computed'} {names}"

    def _describe_result(self, query: exp.Expr) -> str:
        try:
            rows = self._evaluate(query)
        except QueryError:
            return "a value for each row"
        rows = rows[:1] if is_scalar(query) else rows
        separator = "; " if rows and len(rows[0]) > 1 else ", "
        listed = separator.join(", ".join(row) for row in rows[:MAX_LISTED_ROWS]) or "nothing"
        unlisted_count = len(rows) - MAX_LISTED_ROWS
        return f"{listed} and {unlisted_count:,} more" if unlisted_count > 0 else listed


def _strip_num(node: exp.Expr) -> exp.Expr:
    return node.expressions[0] if get_function_name(node) == "num" and node.expressions else node
