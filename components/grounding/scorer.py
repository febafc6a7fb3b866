"""The grounding scorer. It reads no gold answer and no gold citation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from components.grounding.documents.trace import check_document_trace
from components.grounding.queries import check_query_trace
from components.grounding.result import GroundingResult
from components.grounding.tables.context import QuestionContext
from components.grounding.tables.model_checks import QueryChecker, apply_nli, list_open_claims
from components.grounding.tables.trace import check_table_trace
from components.models.nli import NliModel
from components.records import Example
from components.scorers.scorer import ParsedOutput, Score, Scorer
from components.tables.plain_notation import get_plain_notation


def _convert_notation(output: ParsedOutput) -> ParsedOutput:
    """Write the table's numbers, such as (500) and 1,5, as running text reads them."""
    example, notation = output.example, get_plain_notation(output.example.evidence)
    example = replace(
        example, question=notation.convert_text(example.question), evidence=notation.evidence
    )
    return replace(output, example=example, trace=notation.convert_trace(output.trace))


@dataclass
class Grounding(Scorer):
    """Marks each step and the answer as verified, contradicted or unverified.

    Attributes:
        nli: Reads claims about documents, and claims about tables that execution leaves open.
        checker: A generator that writes a query for such a claim before `nli` reads it.
    """

    version = 6

    nli: NliModel
    checker: QueryChecker | None = None

    def __call__(self, outputs: Sequence[ParsedOutput]) -> list[Score]:
        outputs = [
            replace(
                output, example=Example("", output.example.question, output.example.evidence, "")
            )
            for output in outputs
        ]
        results: dict[int, GroundingResult] = {}
        table_outputs, document_outputs = {}, {}
        for index, output in enumerate(outputs):
            if output.trace.query is not None:
                results[index] = check_query_trace(output.example, output.trace)
            elif output.example.evidence.tables_with_offsets:
                table_outputs[index] = _convert_notation(output)
            else:
                document_outputs[index] = output
        results |= self._check_tables(table_outputs) | self._check_documents(document_outputs)
        return [results[index].build_score() for index in range(len(outputs))]

    def get_metadata(self) -> dict[str, str]:
        return {"grounding_checker": self.checker.generator.name} if self.checker else {}

    def _check_tables(self, outputs: dict[int, ParsedOutput]) -> dict[int, GroundingResult]:
        contexts: dict[tuple[int, str], QuestionContext] = {}  # samples share their question
        results, claims = {}, []
        for index, output in outputs.items():
            evidence, question = output.example.evidence, output.example.question
            if (key := (id(evidence), question)) not in contexts:
                contexts[key] = QuestionContext(evidence, question)
            results[index] = check_table_trace(contexts[key], output)
            claims += list_open_claims(output, results[index])
        if self.checker:
            claims = self.checker.check_claims(claims)
        apply_nli(self.nli, claims)
        return results

    def _check_documents(self, outputs: dict[int, ParsedOutput]) -> dict[int, GroundingResult]:
        return self.nli.run_batched(
            lambda classify: {
                index: check_document_trace(output, classify) for index, output in outputs.items()
            }
        )
