"""The interface of a template whose outputs call a tool and end in a label, as a verifier's do."""

from dataclasses import dataclass

from components.generators.generator import Completion
from components.templates.template import Template


@dataclass(kw_only=True)
class ToolTemplate(Template):
    """A subclass attaches its tool in `build_request`."""

    def split_turns(self, target: str) -> list[str]:
        """Split `target` into alternating model and tool turns, with the model's first and last."""
        raise NotImplementedError

    def get_answer_probability(self, completion: Completion) -> float | None:
        """Return the probability of the label in `completion`, or None if it is unknown."""
        raise NotImplementedError
