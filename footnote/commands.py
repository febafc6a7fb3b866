"""`+exp=ask` and `+exp=export`: the commands that use a trained model and run no pipeline."""

import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console

from components.contract import UserError
from components.formats.document_directory import read_documents
from components.formats.table_file import read_table
from components.formats.table_options import TableOptions
from components.generators.generator import Generator
from components.grounding.scorer import Grounding
from components.records import Evidence
from components.templates.template import Template
from components.utils.files import read_lines
from footnote.answerer import Answerer
from footnote.display import print_answer
from footnote.templates import AutoTemplate, write_exported_format
from footnote.trained import describe_model, find_trained_model, read_model_format, select_template
from runner.store import Store

DRY_RUN_MESSAGE = "The config is valid. Nothing was run."


@dataclass(kw_only=True)
class Ask(TableOptions):
    table: Path | None
    documents: Path | None
    question: str | None
    questions: Path | None
    trained: str | None
    model: Generator | None
    template: Template | AutoTemplate
    grounding: Grounding
    base: str | None = None

    def run(self, store: Store, dry_run: bool) -> None:
        if dry_run and not (self.table or self.documents):
            print("The config is valid so far. To run it, add table=... or documents=...")
            return
        if self.model and (self.trained or self.base):
            raise UserError(
                "A trained model records its base. Set `trained` or `model`, not both. If the "
                "base model has moved, set base=DIRECTORY in place of `model`."
            )
        evidence, questions = self._read_evidence(), self._read_questions()
        model = self.model or find_trained_model(store, self.trained, self.template, self.base)
        answerer = Answerer(model, select_template(model, self.template), self.grounding)
        print(f"Model: {describe_model(model)}")
        if dry_run:
            print(DRY_RUN_MESSAGE)
            return
        console = Console(highlight=False)
        for answer in answerer.ask_all(evidence, questions):
            print_answer(answer, console)
        with suppress(EOFError):
            while not questions:
                prompt = "\nQuestion (Ctrl-D ends): " if sys.stdin.isatty() else ""
                if question := input(prompt).strip():
                    print_answer(answerer.ask(evidence, question), console)

    def _read_evidence(self) -> Evidence:
        if self.table and not self.documents:
            return read_table(self.table, self)
        if self.documents and not self.table:
            return read_documents(self.documents, self.encoding)
        raise UserError("Set either table=FILE or documents=DIRECTORY.")

    def _read_questions(self) -> list[str]:
        questions = [] if self.question is None else [self.question]
        if self.questions:
            questions += [line.strip() for _, line in read_lines(self.questions)]
            if not questions:
                raise UserError(f"{self.questions} is empty. Write a question on each line.")
        return questions


@dataclass
class Export:
    """Writes fp32 weights, because a merge in bf16 would round GRPO's updates away."""

    to: Path
    trained: str | None
    base: str | None = None

    def run(self, store: Store, dry_run: bool) -> None:
        if self.to.is_file() or (self.to.is_dir() and any(self.to.iterdir())):
            raise UserError(f"{self.to} is not empty. Set `to` to a new directory.")
        model = find_trained_model(store, self.trained, base=self.base)
        model = replace(model, dtype="float32", device="cpu", share_prompts=False)
        print(f"Model: {describe_model(model)}")
        if dry_run:
            print(DRY_RUN_MESSAGE)
            return
        self.to.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.to.parent) as temporary_directory:
            directory = Path(temporary_directory) / "model"
            model.load_causal_lm(for_training=False).save_pretrained(directory)
            model.chat.tokenizer.save_pretrained(directory)
            write_exported_format(directory, str(read_model_format(model)))
            directory.rename(self.to)
        print(f"Exported to {self.to}")
