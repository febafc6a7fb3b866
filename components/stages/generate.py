"""Generates one output for each example: in one pass, post hoc, or by a vote among samples."""

from dataclasses import dataclass, replace
from pathlib import Path

from components.contract import Metrics, PositiveFloat, PositiveInt, Stage, Unkeyed, Workspace
from components.formats.predictions import Prediction, write_outputs
from components.generators.generator import Generator, Request, SamplingParams
from components.stages.trained_format import require_trained_format
from components.templates.template import Prompt, Template
from components.templates.tool_template import ToolTemplate
from components.templates.voting import VOTE_TEMPERATURE, generate_with_vote
from components.utils.hashing import derive_seed

REASONING_INSTRUCTION = "Answer from the evidence. Reason step by step, then state the answer."
REWRITE_INSTRUCTION = (
    "Rewrite this reasoning in the required format, with a citation for each step:"
)


@dataclass
class Generate(Stage):
    """With `post_hoc`, the model reasons without citations and then rewrites that text with them.

    With `samples` above 1, the output of `sampling` votes with `samples` - 1 further outputs
    that are drawn at `vote_temperature`.
    """

    version = 1

    model: Generator
    template: Template
    sampling: SamplingParams
    seed: Unkeyed[int]
    post_hoc: bool = False
    samples: Unkeyed[PositiveInt] = 1
    vote_temperature: Unkeyed[PositiveFloat] = VOTE_TEMPERATURE

    def preflight(self) -> None:
        uses_tool = isinstance(self.template, ToolTemplate)
        self.model.check_sampling(self.sampling, needs_continuation=uses_tool)

    def fingerprint(self) -> dict[str, object]:
        """The seed and the vote's settings are in the key only where they affect the outputs."""
        if self.samples == 1:
            return {"seed": self._effective_seed}
        return {"seed": self._effective_seed, "vote": [self.samples, self.vote_temperature]}

    @property
    def _effective_seed(self) -> int:
        return self.seed if self.sampling.temperature or self.samples > 1 else 0

    def run(self, workspace: Workspace, examples: Path, weights: Path | None = None) -> Metrics:
        if weights is None:  # otherwise the pipeline pairs its own weights with a template
            require_trained_format(self.model, self.template)
        model = self.model.with_checkpoint(weights)
        examples_by_id = {example.id: example for example in self.template.read_examples(examples)}
        # An example whose prompt does not fit keeps an empty output, and so counts as wrong.
        predictions = {id: Prediction(id, finish_reason="too_long") for id in examples_by_id}
        prompts = {
            id: prompt
            for id, example in examples_by_id.items()
            if (prompt := self.template.build_prompt(example, model.count_tokens))
        }
        if self.post_hoc:
            requests = {}
            for id, reasoning in self._generate_reasoning(model, prompts).items():
                predictions[id].first_pass = reasoning
                requests[id] = Request(
                    prompts[id].append_text(f"{REWRITE_INSTRUCTION}\n{reasoning}")
                )
        else:
            requests = {
                id: self.template.build_request(examples_by_id[id], prompt)
                for id, prompt in prompts.items()
            }
        questions = [(examples_by_id[id], self._add_seed(r, id)) for id, r in requests.items()]
        results = generate_with_vote(
            model, self.template, questions, self.sampling, self.samples, self.vote_temperature
        )
        for id, (completion, confidence) in zip(requests, results, strict=True):
            prediction = predictions[id]
            prediction.output, prediction.finish_reason = completion.text, completion.finish_reason
            prediction.confidence = confidence
            if isinstance(self.template, ToolTemplate):
                prediction.answer_probability = self.template.get_answer_probability(completion)
            if prompts[id].is_truncated:
                prediction.visible_indices = list(prompts[id].visible_indices)
        write_outputs(workspace.output_directory, predictions.values())
        workspace.metadata |= model.get_metadata()
        return {
            "outputs": len(predictions),
            "cut_prompts": sum(prompt.is_truncated for prompt in prompts.values()),
            "cut_outputs": sum(p.finish_reason == "length" for p in predictions.values()),
            "skipped_too_long": len(predictions) - len(prompts),
        }

    def _generate_reasoning(self, model: Generator, prompts: dict[str, Prompt]) -> dict[str, str]:
        system_message = {"role": "system", "content": REASONING_INSTRUCTION}
        requests = [
            self._add_seed(Request([system_message, prompt.messages[-1]]), id)
            for id, prompt in prompts.items()
        ]
        replies = model.generate(requests, self.sampling)
        return {id: completion.text for id, (completion,) in zip(prompts, replies, strict=True)}

    def _add_seed(self, request: Request, example_id: str) -> Request:
        return replace(request, seed=derive_seed(self._effective_seed, example_id))
