"""Translates the dialect into plain SQLite, using each column's type. See docs/sql.md."""

from sqlglot import exp

from components.tables.dates import MONTHS, parse_date, parse_duration
from components.tables.sql.functions import DATE_FUNCTIONS, extract_number, fold_text
from components.tables.sql.parsing import ParsedQuery
from components.tables.sql.schema import QueryError, SqlColumn, convert_to_sql_value
from components.text.numbers import parse_quantity

INEQUALITIES = (exp.GT, exp.GTE, exp.LT, exp.LTE)
ARITHMETIC = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Abs, exp.Round)
ORDERING = (*INEQUALITIES, exp.Between, exp.Ordered, exp.Max, exp.Min)
PARSING_FUNCTIONS = ("num", *DATE_FUNCTIONS)
NUMBER_FUNCTIONS = (*PARSING_FUNCTIONS, "count", "sum", "avg")
# These read a number or date as the text that the user sees.
TEXT_FUNCTIONS = (
    *(exp.GroupConcat, exp.DPipe, exp.Substring, exp.StrPosition, exp.Length),
    *(exp.Lower, exp.Upper, exp.Trim, exp.Replace),
)


def generate_sqlite(query: ParsedQuery, node: exp.Expr) -> str:
    """Return SQLite's text for `node`, a part of `query.tree` or a modified copy of one."""
    node = node.copy()
    rewriter = _Rewriter(query)
    for column in list(node.find_all(exp.Column)):
        rewriter.check_column(column)
    for child in reversed(list(node.bfs())):  # children before their parents
        if (replacement := rewriter.rewrite_node(child)) is not None:
            child.replace(replacement)
    return node.sql("sqlite", copy=False)


def call_function(name: str, *arguments: exp.Expr | int | str) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[exp.convert(a, copy=True) for a in arguments])


def get_function_name(node: exp.Expr | None) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) else ""


class _Rewriter:
    def __init__(self, query: ParsedQuery) -> None:
        self._query = query

    def check_column(self, node: exp.Column) -> None:
        """Refuse operations to which SQLite would silently give a wrong result."""
        if (column := self._query.get_column(node)) is None:
            return
        parent = node.parent.parent if isinstance(node.parent, exp.Distinct) else node.parent
        is_computed = isinstance(parent, ARITHMETIC) or get_function_name(parent) == "total"
        is_parsed = get_function_name(parent) in (*PARSING_FUNCTIONS, "month_name")
        if column.typed.ambiguity and (is_computed or is_parsed or isinstance(parent, ORDERING)):
            raise QueryError(column.typed.ambiguity)
        if is_computed and column.kind in ("text", "date"):
            raise QueryError(
                f"{column.identifier} is a {column.kind} column, so arithmetic on it needs "
                f"{'num' if column.kind == 'text' else 'year or julianday'}(...)"
            )

    def rewrite_node(self, node: exp.Expr) -> exp.Expr | None:
        if isinstance(node, exp.Ordered):
            node.set("nulls_first", False)  # a missing value is neither lowest nor highest
        elif isinstance(node, exp.Div):
            node.set("typed", False)  # 1 / 2 is 0.5
        elif isinstance(node, exp.Column):
            return self._rewrite_column(node)
        elif get_function_name(node) == "num" and len(node.expressions) == 1:
            column = self._query.get_column(node.expressions[0])
            return _call_num(column, node.expressions[0]) if column else None
        elif isinstance(node, (exp.EQ, exp.NEQ, *INEQUALITIES)):
            return self._rewrite_comparison(node)
        elif isinstance(node, exp.Like | exp.ILike):
            return self._rewrite_like(node)
        elif isinstance(node, exp.Between):
            bounds = [(exp.GTE, node.args["low"]), (exp.LTE, node.args["high"])]
            return exp.paren(exp.and_(*(self._compare(kind, node.this, b) for kind, b in bounds)))
        elif isinstance(node, exp.In) and any(item.is_string for item in node.expressions):
            options = (self._compare(exp.EQ, node.this, item) for item in node.expressions)
            return exp.paren(exp.or_(*options))
        return None

    def _rewrite_column(self, node: exp.Column) -> exp.Expr | None:
        column = self._query.get_column(node)
        if column is None:
            return None
        function = get_function_name(node.parent)
        if column.kind == "text":
            if isinstance(node.parent, exp.Ordered | exp.Max | exp.Min) and column.is_numeric_text:
                return _call_num(column, node)  # as text, 900 would be above 1200
            return None
        if isinstance(node.parent, TEXT_FUNCTIONS) or function == "same":
            return self._read_cell_text(node)
        if function == "num" and column.kind == "date":
            return self._read_cell_text(node)
        if function == "num":  # a cell such as "12 (est.)" has no typed value
            return call_function("coalesce", node, self._read_cell_text(node))
        return None

    def _compare(self, kind: type[exp.Binary], left: exp.Expr, right: exp.Expr) -> exp.Expr:
        comparison = kind(this=left.copy(), expression=right.copy())
        return self._rewrite_comparison(comparison) or comparison

    def _rewrite_comparison(self, node: exp.Binary) -> exp.Expr | None:
        """Convert a literal to the type of the column that it is compared with."""
        for side, other in (("this", "expression"), ("expression", "this")):
            reference, literal = node.args[side], node.args[other]
            column = self._query.get_column(reference)
            if not (literal.is_string or literal.is_number):
                continue
            if column is None:
                _match_function_type(reference, literal)
                continue
            text = str(literal.to_py())
            operands = self._convert_operands(node, column, reference, literal, text)
            options = [type(node)(**{side: left, other: right}) for left, right in operands]
            combine = exp.and_ if isinstance(node, exp.NEQ) else exp.or_
            return exp.paren(combine(*options)) if options else None
        return None

    def _convert_operands(
        self, node: exp.Binary, column: SqlColumn, reference: exp.Expr, literal: exp.Expr, text: str
    ) -> list[tuple[exp.Expr, exp.Expr]]:
        """Return the pairs of operands to compare instead. An empty list changes nothing."""
        is_inequality = isinstance(node, INEQUALITIES)
        if column.kind == "text":
            if literal.is_string:
                return [(reference.copy(), exp.convert(fold_text(text)))]
            return [(_call_num(column, reference), literal.copy())] if is_inequality else []
        if column.kind != "date" and literal.is_number:
            return []
        if column.kind == "date" and (operands := _convert_date(reference, text)):
            return [operands]
        value = None if column.kind == "date" else _parse_number(column, text)
        if is_inequality:
            if value is None:
                raise QueryError(
                    f"'{text}' is not a {column.kind}, so it has no order in {column.identifier}"
                )
            return [(reference.copy(), exp.convert(value))]
        cell_text = call_function("fold", self._read_cell_text(reference))
        pairs = [(cell_text, exp.convert(fold_text(text)))]
        return pairs if value is None else [(reference.copy(), exp.convert(value)), *pairs]

    def _rewrite_like(self, node: exp.Like | exp.ILike) -> exp.Expr | None:
        column = self._query.get_column(node.this)
        if column is None or not node.expression.is_string or isinstance(node.parent, exp.Escape):
            return None
        texts = [node.this if column.kind == "text" else self._read_cell_text(node.this)]
        if column.kind != "text" or not column.is_ascii:
            texts = [call_function("fold", texts[0])]
        if column.kind == "date":  # also as ISO text, for '2024-03%'
            texts.append(node.this)
        pattern = exp.convert(fold_text(node.expression.name))
        match = exp.paren(
            exp.or_(*(exp.Like(this=t.copy(), expression=pattern.copy()) for t in texts))
        )
        return exp.not_(match) if node.args.get("negate") else match

    def _read_cell_text(self, node: exp.Expr) -> exp.Expr:
        source, column = self._query.get_source(node), self._query.get_column(node)
        assert source and column
        rowid = exp.column("rowid", source.alias, quoted=True)
        return call_function("cell_text", source.table_index, rowid, column.index)


def _call_num(column: SqlColumn, reference: exp.Expr) -> exp.Expr:
    return call_function("num", reference, column.typed_table.decimal_separator or ".")


def _match_function_type(function: exp.Expr, literal: exp.Expr) -> None:
    """SQLite converts no type for a function's result, so `year(x) = '2024'` is never true."""
    if isinstance(function, exp.TimeToStr) and literal.is_number:
        function.replace(exp.cast(function, "INTEGER"))
    elif get_function_name(function) in NUMBER_FUNCTIONS and literal.is_string:
        if quantity := parse_quantity(literal.name):
            literal.replace(exp.convert(float(quantity.value)))
        elif month := MONTHS.get(literal.name.lower()):
            literal.replace(exp.convert(month))


def _convert_date(reference: exp.Expr, text: str) -> tuple[exp.Expr, exp.Expr] | None:
    """Compare only the parts that the literal has: 'May 2010' equals every day of that month."""
    date = parse_date(text)
    iso_text = text if text.isdigit() and len(text) == 4 else date and convert_to_sql_value(date)
    if not isinstance(iso_text, str):
        return None
    start = len("0000-") if iso_text.startswith("0000") else 0
    part = call_function("substr", reference, start + 1, len(iso_text) - start)
    return part, exp.convert(iso_text[start:])


def _parse_number(column: SqlColumn, text: str) -> float | None:
    if column.kind == "duration":
        return parse_duration(text) or extract_number(text)
    quantity = parse_quantity(text)
    return float(quantity.value) if quantity else None
