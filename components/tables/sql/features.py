"""Reads from a parsed query what it does, in the terms in which `fit.py` compares it."""

from sqlglot import exp

from components.tables.sql.cues import Operation
from components.tables.sql.fit import QueryFeatures
from components.tables.sql.functions import extract_number
from components.tables.sql.linking import LinkedQuestion
from components.tables.sql.parsing import ParsedQuery
from components.tables.sql.schema import SqlColumn, quote_string
from components.tables.sql.value_index import is_same_word, split_words

NODE_OPERATIONS: dict[type[exp.Expr], list[Operation]] = {
    exp.Count: [Operation.COUNT],
    exp.Distinct: [Operation.DISTINCT],
    exp.Sum: [Operation.SUM],
    exp.Avg: [Operation.AVERAGE],
    exp.GT: [Operation.GREATER],
    exp.GTE: [Operation.AT_LEAST],
    exp.LT: [Operation.LESS],
    exp.LTE: [Operation.AT_MOST],
    exp.Between: [Operation.BETWEEN],
    exp.NEQ: [Operation.NEGATION],
    exp.Not: [Operation.NEGATION],
    exp.Is: [Operation.EMPTY],
    exp.Div: [Operation.RATIO],
    exp.Group: [Operation.GROUP],
}
PREDICATES = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.In, exp.Like)


def extract_features(
    question: LinkedQuestion, query: ParsedQuery
) -> tuple[QueryFeatures, list[str]]:
    """Return the query's features, and the literals in it that no words of `question` give."""
    operations = {op for node in query.tree.walk() for op in _list_operations(query, node)}
    columns, filter_columns = set[SqlColumn](), set[SqlColumn]()
    for node in query.tree.find_all(exp.Column):
        if column := query.get_column(node):
            is_filter = isinstance(node.find_ancestor(exp.Where, exp.Select), exp.Where)
            (filter_columns if is_filter else columns).add(column)
    if any(column.numeric_reference for column in columns):
        operations.add(Operation.NUMBER)
    values, unlinked = set[tuple[range, float]](), []
    for literal in query.tree.find_all(exp.Literal):
        spans = _find_literal_spans(question, literal)
        parent = literal.parent.parent if isinstance(literal.parent, exp.Neg) else literal.parent
        if isinstance(parent, (*PREDICATES, exp.Limit, exp.Offset)):
            values |= {(span, 1.0) for span in spans}
        if not spans and isinstance(parent, PREDICATES) and literal.name != "0":
            unlinked.append(literal.name.strip("%"))
    features = QueryFeatures(
        frozenset(operations), frozenset(columns), frozenset(filter_columns), frozenset(values)
    )
    return features, unlinked


def _list_operations(query: ParsedQuery, node: exp.Expr) -> list[Operation]:
    if isinstance(node, exp.Ordered | exp.Max | exp.Min):
        return _list_order_operations(query, node)
    if isinstance(node, exp.Add | exp.Sub) and node.right == exp.convert(1):
        return [Operation.NEXT if isinstance(node, exp.Add) else Operation.PREVIOUS]
    if isinstance(node, exp.Add | exp.Sub):
        return [Operation.SUM if isinstance(node, exp.Add) else Operation.DIFFERENCE]
    if isinstance(node, exp.GT | exp.LT) and node.left.name.lower() == "rowid":
        return [Operation.NEXT if isinstance(node, exp.GT) else Operation.PREVIOUS]
    if isinstance(node, exp.GT | exp.LT) and _reads_rank(query, node.left):
        return [Operation.GREATER, Operation.LESS]
    if isinstance(node, exp.EQ) and isinstance(node.right, exp.Subquery):
        return [Operation.SAME]
    if isinstance(node, exp.Not) and isinstance(node.this, exp.Is):
        return [Operation.FILLED]
    if isinstance(node, exp.GT | exp.EQ) and node.right == exp.convert(0):
        return (
            [Operation.FILLED, Operation.GREATER] if isinstance(node, exp.GT) else [Operation.EMPTY]
        )
    return [Operation.NEGATION] if node.args.get("negate") else NODE_OPERATIONS.get(type(node), [])


def _list_order_operations(query: ParsedQuery, node: exp.Expr) -> list[Operation]:
    is_descending = isinstance(node, exp.Max) or bool(node.args.get("desc"))
    if node.this.name.lower() == "rowid":
        return [Operation.LAST if is_descending else Operation.FIRST]
    if _reads_rank(query, node):
        return [Operation.HIGHEST, Operation.LOWEST]
    column = query.get_column(node.this)
    alphabetical = [Operation.ALPHABETICAL] if column and column.kind == "text" else []
    return [Operation.HIGHEST if is_descending else Operation.LOWEST, *alphabetical]


def _reads_rank(query: ParsedQuery, node: exp.Expr) -> bool:
    """Both directions fit a rank column, because the highest rank is the lowest number."""
    columns = filter(None, map(query.get_column, node.find_all(exp.Column)))
    return any(column.is_rank for column in columns)


def _find_literal_spans(question: LinkedQuestion, literal: exp.Literal) -> list[range]:
    text = quote_string(literal.name) if literal.is_string else literal.name
    spans = [value.span for value in question.values if value.literal.lower() == text.lower()]
    number = extract_number(literal.name)
    if literal.is_number and number is not None:
        number += isinstance(literal.parent, exp.Offset)
        spans += [n.span for n in question.numbers if abs(float(n.quantity.value)) == number]
        is_decade_end = isinstance(literal.parent, exp.Between) and literal.name.endswith("9")
        return spans or [n.span for n in question.numbers if is_decade_end]
    words = split_words(literal.name)
    for start in range(len(question.words) - len(words) + 1) if words else ():
        if all(map(is_same_word, question.words[start:], words)):
            spans.append(range(start, start + len(words)))
    return spans
