"""Links the words of a question to the cells and columns of a database."""

from components.tables.sql.database import Database
from components.tables.sql.mentions import ValueMention
from components.tables.sql.question_words import QuestionWords
from components.tables.sql.text_links import link_booleans, link_texts
from components.tables.sql.typed_links import link_dates, link_numbers


class LinkedQuestion(QuestionWords):
    """`values` lists the cells that the question names, from the strongest match to the weakest."""

    def __init__(self, database: Database, question: str) -> None:
        super().__init__(database, question)
        mentions = [*link_texts(self), *link_dates(self), *link_numbers(self)]
        mentions = [mention for mention in mentions if not _is_shadowed(mention, mentions)]
        self.values = sorted([*mentions, *link_booleans(self)], key=self._rank_mention)

    def _rank_mention(self, mention: ValueMention) -> tuple[float, int]:
        is_named = bool(self.column_words[mention.column] - set(mention.span))
        return -(mention.strength + 0.2 * is_named), -len(mention.span)


def _is_shadowed(mention: ValueMention, mentions: list[ValueMention]) -> bool:
    """Whether a longer match that is about as strong contains the words of `mention`."""
    return any(
        len(other.span) > len(mention.span)
        and other.span.start <= mention.span.start
        and mention.span.stop <= other.span.stop
        and (
            other.strength >= mention.strength
            or (other.column is mention.column and mention.strength < 1)
        )
        for other in mentions
    )
