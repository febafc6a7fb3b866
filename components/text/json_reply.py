"""Parses a model's reply as one JSON value, and declares the fields that a reply must have."""

import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from components.text.reasoning import strip_reasoning


def parse_json_reply(reply: str) -> Any:
    """Parse `reply`, which may have a reasoning block and one code fence. Raises ValueError."""
    text = strip_reasoning(reply).strip()
    if not text.startswith("{") and text.count("```") == 2:
        fenced = text.split("```")[1]
        text = fenced[4:] if fenced.lower().startswith("json") else fenced
    try:
        # Decimals stay strings: 20.30 must not become 20.3 before it is scored.
        return json.loads(text, object_pairs_hook=_build_object, parse_float=str, strict=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


class JsonReply(BaseModel):
    """The base of a structured reply. Its schema forbids extra keys; its parser ignores them."""

    model_config = ConfigDict(strict=True, json_schema_extra={"additionalProperties": False})

    @classmethod
    def build_schema(cls) -> dict[str, Any]:
        """Return the JSON schema for `Request.schema`, with no references, titles or descriptions.

        The schema is part of the reply cache's key, which a class name or docstring must not alter.
        """
        schema = cls.model_json_schema()
        definitions = schema.pop("$defs", {})

        def simplify_node(node: Any) -> Any:
            if isinstance(node, list):
                return list(map(simplify_node, node))
            if not isinstance(node, dict):
                return node
            if "$ref" in node:
                return simplify_node(definitions[node["$ref"].rpartition("/")[2]])
            return {
                key: simplify_node(value)
                for key, value in node.items()
                if not (key in ("title", "description") and isinstance(value, str))
            }

        return simplify_node(schema)

    @classmethod
    def parse_reply(cls, reply: str) -> Self | None:
        """Return the validated fields of `reply`, or None if it does not match the schema."""
        try:
            return cls.model_validate(parse_json_reply(reply))
        except ValueError:
            return None
