"""Shows data as the model will see it, with token counts."""

import math
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from components.contract import SUMMARY_FILE, Metrics, PositiveInt, Stage, Workspace
from components.formats.example_file import publish_examples
from components.generators.generator import Generator
from components.records import Example, format_answer
from components.templates.template import Prompt, Template
from components.utils.files import write_jsonl
from components.utils.progress import create_progress_bar
from components.utils.terminal import sanitize_terminal_text


@dataclass
class Inspect(Stage):
    version = 1

    model: Generator
    template: Template
    show: PositiveInt = 2

    def run(self, workspace: Workspace, examples: Path) -> Metrics:
        publish_examples(examples, workspace.output_directory, max_repetition=math.inf)
        loaded = self.template.read_examples(examples)
        prompts = []
        with create_progress_bar(len(loaded), "example") as bar:
            for example in loaded:
                if prompt := self.template.build_prompt(example, self.model.count_tokens):
                    prompts.append((example, prompt, self.model.count_tokens(prompt.messages)))
                bar.update()
        write_jsonl(
            workspace.output_directory / "prompts.jsonl",
            (
                {"id": e.id, "tokens": n, "cut": p.is_truncated, "messages": p.messages}
                for e, p, n in prompts
            ),
        )
        token_counts = [count for _, _, count in prompts] or [0]
        metrics: Metrics = {
            "examples": len(loaded),
            "distinct_evidence": len({example.evidence_id for example in loaded}),
            "prompt_tokens_mean": round(fmean(token_counts)),
            "prompt_tokens_median": round(median(token_counts)),
            "prompt_tokens_max": max(token_counts),
            "cut_prompts": sum(prompt.is_truncated for _, prompt, _ in prompts),
            "skipped_too_long": len(loaded) - len(prompts),
        }
        samples = [self._format_example(*entry) for entry in prompts[: self.show]]
        totals = "\n".join(f"{name:<22}{value:>9,}" for name, value in metrics.items())
        text = sanitize_terminal_text("\n\n".join([*samples, totals]))
        (workspace.output_directory / SUMMARY_FILE).write_text(text + "\n", encoding="utf-8")
        return metrics

    def _format_example(self, example: Example, prompt: Prompt, token_count: int) -> str:
        lines = [f"=== {example.id} ({token_count} tokens for {self.model.name})"]
        lines += [f"--- {message['role']}\n{message['content']}" for message in prompt.messages]
        lines.append(f"--- gold answer\n{format_answer(example.answer)}")
        if example.steps:
            lines.append(f"--- target\n{self.template.target(example.trace)}")
        return "\n".join(lines)
