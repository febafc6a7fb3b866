"""Questions whose answer is in cells: look-ups, lists and rankings."""

from components.tables.generation.builder import WHAT, Question, QuestionBuilder
from components.tables.generation.wording import pluralize
from components.tables.sql.schema import quote_string

NUMBER_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}


def ask_lookup(builder: QuestionBuilder) -> Question:
    sampler = builder.sampler
    label = builder.choose(sampler.labels)
    column = builder.choose([other for other in builder.table.columns if other is not label])
    wording, value = sampler.get_wording(column), sampler.mention_value(label, builder.row)
    if any(map(str.isdigit, value)) and builder.rng.random() < 0.5:
        value = f"{builder.noun} {value}"
    templates = [WHAT + " the {name} [of|for|on] {value}", "What is {value}'s {name}"]
    templates += [lookup.replace("{}", "{value}") for lookup in wording.lookups]
    templates += [f"When was {{value}} {verb}" for verb in wording.verbs]
    if wording.is_person:
        templates.append("Who [is|was] [the {name} for {value}|{value}'s {name}]")
    elif column in sampler.groups:
        templates.append("[Which|What] {name} is {value} [in|for]")
    text = builder.write(*templates, name=sampler.sample_name(column), value=value)
    literal = quote_string(label.get_text(builder.row))
    return text, f"select {column.reference} from t where {label.reference} = {literal}"


def ask_list(builder: QuestionBuilder) -> Question:
    label = builder.choose(builder.sampler.labels[-1:])
    builder.add_conditions((0, 7, 3))
    text = builder.write(
        "Which {clause}", "Which {clause}", "List the {rows}", clause=builder.describe_clause()
    )
    return text, builder.build_query(label.reference)


def ask_column_comparison(builder: QuestionBuilder) -> Question:
    sampler = builder.sampler
    left = builder.choose(sampler.measures)
    right = builder.choose(
        [c for c in sampler.measures if c is not left and c.typed.unit == left.typed.unit]
    )
    operator, word = builder.choose([(">", "[above|over]"), ("<", "[below|under]")])
    openings = [("How many", "count(*)"), *(("Which", c.reference) for c in sampler.labels[-1:])]
    opening, item = builder.choose(openings)
    text = builder.write(
        f"{opening} {{nouns}} [have {{left}}|are] {word} [the|their] {{right}}",
        left=sampler.sample_name(left),
        right=sampler.sample_name(right),
    )
    return text, f"select {item} from t where {left.reference} {operator} {right.reference}"


def ask_extreme_row(builder: QuestionBuilder) -> Question:
    sampler, (label, opening) = builder.sampler, builder.choose_label()
    key = builder.choose(sampler.measures)
    builder.add_conditions((6, 4), key)
    wording = sampler.get_wording(key)
    predicates = wording.most if builder.is_descending else wording.least
    adjectives = wording.highest if builder.is_descending else wording.lowest
    templates = ["{opening} {phrases} [has|had] the {extreme} {name}"]
    templates += [f"{{opening}} {{phrases}} {predicate}" for predicate in predicates[:2]]
    verb = "Who is" if opening == "Who" else "[What is|Which is|What was]"
    templates += [f"{verb} [the|our] {word} {{noun}} {{phrases}}" for word in adjectives[:1]]
    text = builder.write(*templates, opening=opening, name=sampler.sample_name(key))
    if adjectives and builder.rng.random() < 0.2:
        label = builder.choose([column for column in builder.table.columns if column is not key])
        template = f"{WHAT} the {{name}} [of|on] the {adjectives[0]} {{noun}} {{phrases}}"
        text = builder.write(template, name=sampler.sample_name(label))
    tail = f"order by {key.reference} {builder.direction} limit 1"
    return text, builder.build_query(label.reference, tail)


def ask_extreme_date(builder: QuestionBuilder) -> Question:
    key = builder.choose(builder.sampler.dates)
    builder.add_conditions((4, 6), key)
    adjective = builder.choose_by_direction("[latest|most recent|last]", "[earliest|first|oldest]")
    subject = f"the {adjective} {builder.describe_rows(builder.noun)}"
    is_main_date = key is builder.sampler.dates[0]
    if is_main_date and builder.rng.random() < 0.5:
        text = builder.write("[When was|When was|What is the date of] {subject}", subject=subject)
        return text, builder.build_query(
            f"{builder.choose_by_direction('max', 'min')}({key.reference})"
        )
    label, opening = builder.choose_label()
    text = builder.write(
        "{opening} {phrases} was {verb} {adverb}",
        *(["Which is {subject}"] if is_main_date else []),
        opening=opening,
        subject=subject,
        verb=builder.choose(builder.sampler.get_wording(key).verbs or ["dated"]),
        adverb=builder.choose_by_direction("[most recently|last]", "[first|longest ago]"),
    )
    tail = f"order by {key.reference} {builder.direction} limit 1"
    return text, builder.build_query(label.reference, tail)


def ask_top_group(builder: QuestionBuilder) -> Question:
    sampler, (column, key, group) = builder.sampler, builder.choose_group()
    builder.add_conditions((7, 3), column)
    is_person = sampler.get_wording(column).is_person
    opening = "[Who|Which {group}]" if is_person else "[Which|Which|What] {group}"
    function = builder.rng.choices(["sum", "count", "avg"], [5.5, 2.5, 2])[0]
    measure = builder.choose_amount() if function == "sum" else builder.choose(sampler.measures)
    is_second = builder.rng.random() < 0.05
    most = builder.choose_by_direction("most", "[least|fewest]")
    templates = [opening + " [has|had] the {extreme} average {name} {phrases}"]
    if function == "count":
        templates = [opening + " [has|had] the {most} {rows}"] * 2
        templates += ["What is the {most} [common|frequent|popular] {group} {phrases}"]
    elif function == "sum":
        wording = sampler.get_wording(measure)
        predicates = wording.most if builder.is_descending else wording.least
        templates = [
            opening + " [has|had] the [{extreme} [total|]|{most}] {name} {phrases}",
            "[What|Who] [is|was] [our|the] {extreme} {group} {phrases} [by|for] [total|] {name}",
            *(f"{opening} {predicate} {{phrases}}" for predicate in predicates[:2]),
        ]
    text = builder.write(
        *templates[:1] if is_second else templates,
        group=group,
        name=sampler.sample_name(measure),
        most=f"second {most}" if is_second else most,
        extreme=f"second {builder.extreme}" if is_second else builder.extreme,
    )
    ranking = "count(*)" if function == "count" else f"{function}({measure.reference})"
    tail = f"group by {key} order by {ranking} {builder.direction} limit 1"
    return text, builder.build_query(key, f"{tail} offset 1" if is_second else tail)


def ask_top_n(builder: QuestionBuilder) -> Question:
    sampler, key = builder.sampler, builder.choose_amount()
    column = builder.choose(sampler.groups + sampler.labels[-1:])
    count, is_label = builder.choose([2, 3, 3, 3, 4, 5, 5]), column in sampler.labels
    text = builder.write(
        "[What are the|List the|Who are our|Show the|] {end} {count} {names} by [total||] {name}",
        "Which {count} {names} [have|had] the {extreme} {name}",
        end=builder.choose_by_direction("top", "bottom"),
        count=builder.choose([count, NUMBER_WORDS[count]]),
        names=builder.nouns if is_label else pluralize(sampler.sample_name(column)),
        name=sampler.sample_name(key),
    )
    grouping = f"group by {column.reference} order by sum({key.reference})"
    ranking = f"order by {key.reference}" if is_label else grouping
    return text, builder.build_query(
        column.reference, f"{ranking} {builder.direction} limit {count}"
    )
