"""Questions whose answer is computed: totals, averages, counts, shares and differences."""

from components.tables.generation.builder import WHAT, Question, QuestionBuilder
from components.tables.generation.wording import pluralize
from components.tables.sql.schema import quote_string


def ask_total(builder: QuestionBuilder) -> Question:
    column = builder.choose_amount()
    builder.add_conditions((1.5, 6, 3), column)
    templates = [
        WHAT + " [the|the|our] [total|total|total|combined|overall|] {name} {scope}",
        "[Total|Add up the|What is the sum of the|How much is the] {name} {scope}",
        *(
            total + " {phrases} [||in total|altogether]"
            for total in builder.sampler.get_wording(column).totals[:3]
        ),
    ]
    text = builder.write(*templates, name=builder.sampler.sample_name(column))
    return text, builder.build_query(f"sum({column.reference})")


def ask_category_total(builder: QuestionBuilder) -> Question:
    """The category is the subject or object, as in "How much did Ana sell in May"."""
    sampler, column = builder.sampler, builder.choose_amount()
    category = builder.choose([c for c in sampler.groups if c.values[builder.row] is not None])
    builder.add_conditions((6, 4), column, category)
    value = sampler.mention_value(category, builder.row)
    opening = builder.choose(sampler.get_wording(column).totals_of).format(value)
    text = builder.write("{opening} {phrases}", opening=opening)
    match = f"{category.reference} = {quote_string(category.get_text(builder.row))}"
    conditions = " and ".join([match, *(condition.sql for condition in builder.conditions)])
    return text, f"select sum({column.reference}) from t where {conditions}"


def ask_average(builder: QuestionBuilder) -> Question:
    column = builder.choose(builder.sampler.measures + builder.sampler.measures[-1:])
    builder.add_conditions((2.5, 6, 1.5), column)
    text = builder.write(
        *[WHAT + " [the|the|our] [average|average|mean] {name} [||per {noun}] {scope}"] * 3,
        "[Average|On average, what is the] {name} {scope}",
        name=builder.sampler.sample_name(column),
    )
    return text, builder.build_query(f"avg({column.reference})")


def ask_extreme_value(builder: QuestionBuilder) -> Question:
    column = builder.choose(builder.sampler.measures)
    builder.add_conditions((4, 5, 1), column)
    name = builder.sampler.sample_name(column)
    text = builder.write(WHAT + " the {extreme} [||single] {name} {scope}", name=name)
    return text, builder.build_query(
        f"{builder.choose_by_direction('max', 'min')}({column.reference})"
    )


def ask_count(builder: QuestionBuilder) -> Question:
    builder.add_conditions((0.7, 6, 3.3))
    if builder.conditions and builder.rng.random() < 0.65:
        text = f"How many {builder.describe_clause()}"
    else:
        text = builder.write(
            *["How many {rows} [are there|do we have|did we have|were there]"] * 3,
            "[Count the|What is the number of|Number of] {rows}",
        )
    return text, builder.build_query("count(*)")


def ask_distinct_count(builder: QuestionBuilder) -> Question:
    column = builder.choose(builder.sampler.groups)
    builder.add_conditions((7, 3), column)
    predicate = "[have|had] {rows}" if builder.conditions else "[are there|do we have|did we use]"
    text = builder.write(
        "How many [different|different|distinct|unique|] {names} " + predicate,
        names=pluralize(builder.sampler.sample_name(column)),
    )
    return text, builder.build_query(f"count(distinct {column.reference})")


def ask_group_totals(builder: QuestionBuilder) -> Question:
    (_, key, group), column = builder.choose_group(), builder.choose_amount()
    template, item = builder.choose(
        [
            (WHAT + " the total {name} [by|per|for each] {group}", f"sum({column.reference})"),
            ("Break down {name} by {group}", f"sum({column.reference})"),
            (WHAT + " the average {name} [by|for each] {group}", f"avg({column.reference})"),
            ("How many {nouns} are there [per|for each|in each] {group}", "count(*)"),
        ]
    )
    text = builder.write(template, name=builder.sampler.sample_name(column), group=group)
    return text, builder.build_query(f"{key}, {item}", f"group by {key}")


def ask_share(builder: QuestionBuilder) -> Question:
    builder.add_conditions((0, 1))
    predicate = builder.choose(builder.conditions).predicate
    opening = "What [percentage|percent|share] of [|all|the|our] "
    text, item = builder.write(opening + "{nouns} {predicate}", predicate=predicate), "count(*)"
    if builder.rng.random() < 0.35:
        column = builder.choose_amount()
        name, item = builder.sampler.sample_name(column), f"sum({column.reference})"
        text = builder.write(opening + "{name} [came from|is from|went to] {rows}", name=name)
    return text, f"select 100 * ({builder.build_query(item)}) / (select {item} from t)"


def ask_comparison(builder: QuestionBuilder) -> Question:
    sampler, key = builder.sampler, builder.choose_amount()
    column = builder.choose(sampler.groups + sampler.labels[-1:])
    excluded = (None, column.values[builder.row])
    other_row = builder.choose([r for r in builder.table.rows if column.values[r] not in excluded])
    rows = [builder.row, other_row]
    first, second = (sampler.mention_value(column, row) for row in rows)
    fields = {"name": sampler.sample_name(key), "first": first, "second": second}
    literals = [quote_string(column.get_text(row)) for row in rows]
    is_label = column in sampler.labels
    item = key.reference if is_label else f"sum({key.reference})"
    if builder.rng.random() < 0.6:
        text = builder.write(
            "What is the difference in {name} between {first} and {second}",
            "How much more {name} did {first} [have|get] than {second}",
            **fields,
        )
        sides = (f"(select {item} from t where {column.reference} = {v})" for v in literals)
        return text, f"select abs({' - '.join(sides)})"
    more = builder.choose_by_direction("[more|higher]", "[less|lower]")
    text = builder.write("Which [has|had] {more} {name}, {first} or {second}", more=more, **fields)
    grouping = "" if is_label else f" group by {column.reference}"
    return text, (
        f"select {column.reference} from t where {column.reference} in ({', '.join(literals)})"
        f"{grouping} order by {item} {builder.direction} limit 1"
    )
