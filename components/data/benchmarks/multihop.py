"""HotpotQA, 2WikiMultiHopQA and MuSiQue, in their authors' layouts and the Hugging Face hub's."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from components.data.benchmarks.hub import HubBenchmark, Record
from components.data.source import DataRole
from components.records import Citation, Document, Documents, Example, Step
from components.text.sentences import split_sentences
from components.utils.files import read_records


class MultiHop(HubBenchmark):
    # The test sets have no public answers, so the development sets are what is tested.
    hub_splits = {"train": "train", "validation": "validation", "test": "validation"}


def _convert_to_pairs(value: Any, first: str, second: str) -> list[Any]:
    """Return `value` as pairs. The hub stores two parallel lists, `first` and `second`."""
    return list(zip(value[first], value[second], strict=True)) if isinstance(value, dict) else value


@dataclass(kw_only=True)
class HotpotQa(MultiHop):
    """Its trace quotes the supporting sentences, a step for each document."""

    version = 1
    name = "hotpotqa"
    author_files = {
        "train": "hotpot_train_v1.1.json",
        "validation": "hotpot_dev_distractor_v1.json",
    }

    def parse_record(self, record: Record) -> Example:
        context = _convert_to_pairs(record["context"], "title", "sentences")
        titles = [title for title, _ in context]
        quoted: dict[int, list[str]] = {}
        for title, index in _convert_to_pairs(record["supporting_facts"], "title", "sent_id"):
            position = titles.index(title)
            # The full sets have a few indices past the end of their paragraph.
            quoted.setdefault(position + 1, []).extend(context[position][1][index : index + 1])
        # The facts come in no set order, and a trace should end at the answer.
        quoted = dict(
            sorted(quoted.items(), key=lambda item: record["answer"] in _join_sentences(item[1]))
        )
        documents = [
            Document(html.unescape(title), _join_sentences(sentences))
            for title, sentences in context
        ]
        return Example(
            id=record.get("_id") or record["id"],
            question=record["question"].strip(),
            evidence=Documents(documents),
            answer=record["answer"],
            source=self.name,
            gold_citations=[*sorted(quoted)],
            steps=[
                Step(_join_sentences(sentences), [number])
                for number, sentences in quoted.items()
                if sentences
            ],
            plan=[f"What is said of {documents[number - 1].title}?" for number in quoted],
            metadata={name: record[name] for name in ("type", "answer_id") if record.get(name)},
        )


def _join_sentences(sentences: list[str]) -> str:
    return " ".join(" ".join(sentences).split())


@dataclass(kw_only=True)
class TwoWiki(HotpotQa):
    version = 1
    name = "2wiki"
    author_files = {"train": "train.json", "validation": "dev.json"}

    def describe_selection(self, role: DataRole, split: str | None = None) -> dict[str, object]:
        return super().describe_selection(role, split) | {"aliases": self._alias_file}

    @property
    def _alias_file(self) -> Path | None:
        path = self.local_path and self.local_path / "id_aliases.json"
        return path if path and path.is_file() else None

    def read(self, split: str) -> Iterable[Example]:
        entities = read_records(self._alias_file) if self._alias_file else []
        aliases = {entity["Q_id"]: entity["aliases"] + entity["demonyms"] for entity in entities}
        for example in super().read(split):
            yield replace(example, aliases=aliases.get(example.metadata.get("answer_id"), []))


@dataclass(kw_only=True)
class Musique(MultiHop):
    """Its trace follows the decomposition, quoting the sentence that answers each hop."""

    version = 2
    name = "musique"
    author_files = {
        "train": "musique_ans_v1.0_train.jsonl",
        "validation": "musique_ans_v1.0_dev.jsonl",
    }

    def parse_record(self, record: Record) -> Example:
        paragraphs, hops = record["paragraphs"], record["question_decomposition"]
        # By index, because titles repeat.
        numbers = {paragraph["idx"]: n for n, paragraph in enumerate(paragraphs, 1)}
        documents = [Document(p["title"], p["paragraph_text"]) for p in paragraphs]
        gold: list[Citation] = [numbers[p["idx"]] for p in paragraphs if p["is_supporting"]]
        steps = []
        for hop in hops:
            number = numbers[hop["paragraph_support_idx"]]
            sentences = split_sentences(documents[number - 1].text)
            sentence = next(
                (s for s in sentences if hop["answer"].lower() in s.lower()), sentences[0]
            )
            steps.append(Step(sentence, [number]))
        return Example(
            id=record["id"],
            question=record["question"],
            evidence=Documents(documents),
            answer=record["answer"],
            source=self.name,
            aliases=record["answer_aliases"],
            gold_citations=gold,
            steps=steps,
            plan=[
                re.sub(r"(.+) >> (.+)", r"What is the \2 of \1?", hop["question"]) for hop in hops
            ],
            metadata={"hop_answers": [hop["answer"] for hop in hops]},
        )
