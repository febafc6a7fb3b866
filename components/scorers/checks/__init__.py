"""Rule and entailment checks on document traces, shared by the NLI judge and grounding."""
