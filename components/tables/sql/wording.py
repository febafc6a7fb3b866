"""Writes SQL expressions in plain English."""

import calendar
from collections.abc import Callable

from sqlglot import exp

from components.tables.sql.parsing import ParsedQuery
from components.tables.sql.rewriting import get_function_name

OPERATORS: dict[type[exp.Expr], str] = {
    exp.EQ: "is",
    exp.NEQ: "is not",
    exp.GT: "is above",
    exp.GTE: "is at least",
    exp.LT: "is below",
    exp.LTE: "is at most",
    exp.And: "and",
    exp.Or: "or",
    exp.Add: "plus",
    exp.Sub: "minus",
    exp.Mul: "times",
    exp.Div: "divided by",
}
DATE_OPERATORS: dict[type[exp.Expr], str] = {
    exp.GT: "is after",
    exp.GTE: "is on or after",
    exp.LT: "is before",
    exp.LTE: "is on or before",
}
FUNCTION_PHRASES = {
    "sum": "the total {}",
    "avg": "the average {}",
    "max": "the highest {}",
    "min": "the lowest {}",
    "abs": "{}, without its sign",
    "num": "{}",
    "year": "the year of {}",
    "quarter": "the quarter of {}",
    "month": "the month of {}",
    "month_name": "the month of {}",
    "day": "the day of {}",
}
LIKE_VERBS = {
    (True, True): ("contains", "does not contain"),
    (False, True): ("starts with", "does not start with"),
    (True, False): ("ends with", "does not end with"),
    (False, False): ("matches", "does not match"),
}


class ExpressionWriter:
    """`describe_subquery` returns the words for a subquery, such as its value."""

    def __init__(self, query: ParsedQuery, describe_subquery: Callable[[exp.Expr], str]) -> None:
        self._query = query
        self._describe_subquery = describe_subquery

    def describe(self, node: exp.Expr) -> str:
        if isinstance(node, exp.Query):
            return self._describe_subquery(node.unnest())
        if isinstance(node, exp.Alias | exp.Cast):
            return self.describe(node.this)
        if isinstance(node, exp.Paren):
            return f"({self.describe(node.this)})"
        if isinstance(node, exp.Column):
            return self._describe_column(node)
        if isinstance(node, exp.Literal):
            return node.name
        if isinstance(node, exp.Not):
            predicate = self._describe_predicate(node.this.unnest(), is_negated=True)
            return predicate or f"it is not so that {self.describe(node.this)}"
        if isinstance(node, exp.Binary) and type(node) in OPERATORS:
            return self._describe_operation(node)
        return self._describe_predicate(node, is_negated=False) or self._describe_function(node)

    def _describe_column(self, node: exp.Column) -> str:
        if column := self._query.get_column(node):
            return column.name
        return "the row index" if self._query.get_source(node) else node.name

    def _describe_operation(self, node: exp.Binary) -> str:
        column, operator = self._query.get_column(node.left), OPERATORS[type(node)]
        if column and column.kind == "date":
            operator = DATE_OPERATORS.get(type(node), operator)
        right = self.describe(node.right)
        if get_function_name(node.left) == "month" and right in map(str, range(1, 13)):
            right = calendar.month_name[int(right)]
        return f"{self.describe(node.left)} {operator} {right}"

    def _describe_predicate(self, node: exp.Expr, is_negated: bool) -> str | None:
        is_negated ^= bool(node.args.get("negate"))
        verb = "is not" if is_negated else "is"
        if isinstance(node, exp.Is):
            value = "empty" if isinstance(node.right, exp.Null) else self.describe(node.right)
        elif isinstance(node, exp.Between):
            low, high = (self.describe(node.args[bound]) for bound in ("low", "high"))
            value = f"between {low} and {high}"
        elif isinstance(node, exp.In):
            subquery = node.args.get("query")
            value = " or ".join(map(self.describe, node.expressions))
            value = f"one of {self.describe(subquery)}" if subquery else value
        elif isinstance(node, exp.Like | exp.ILike):
            pattern = self.describe(node.right)
            verb = LIKE_VERBS[pattern.startswith("%"), pattern.endswith("%")][is_negated]
            value = pattern.strip("%")
        else:
            return None
        return f"{self.describe(node.this)} {verb} {value}"

    def _describe_function(self, node: exp.Expr) -> str:
        name = get_function_name(node)
        arguments = node.expressions if isinstance(node, exp.Anonymous) else [node.this]
        if isinstance(node, exp.Count):
            if isinstance(node.this, exp.Distinct):
                values = ", ".join(map(self.describe, node.this.expressions))
                return f"the number of different {values} values"
            if node.this is None or isinstance(node.this, exp.Star):
                return "the number of rows"
            return f"the number of {self.describe(node.this)} values"
        if name in FUNCTION_PHRASES and len(list(node.iter_expressions())) == len(arguments) == 1:
            return FUNCTION_PHRASES[name].format(self.describe(arguments[0]))
        return node.sql("sqlite")
