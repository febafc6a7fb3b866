"""Every penalty of the grounding score, with the factor by which it multiplies the score."""

PENALTIES = {
    # A step or the answer.
    "contradicted": 0.3,  # once for a trace
    "hidden_citation": 0.5,  # for each citation that does not exist or was not in the prompt
    "unused_citation": 0.4,
    "misquotation": 0.4,
    "unsourced_number": 0.55,
    "unchecked_result": 0.8,
    "uncited_value": 0.87,
    "uncited_row": 0.6,
    "unsourced_name": 0.4,
    "altered_quotation": 0.35,
    "not_entailed": 0.36,  # at worst; more for a claim whose words its sources have
    "unmatched_words": 0.6,
    "uncited_claim": 0.5,
    # Relevance to the question.
    "no_evidence": 0.0,
    "question_not_covered": 0.1,
    "irrelevant_citation": 0.0,
    "uncited_measure": 0.3,
    "missing_comparison": 0.6,
    "no_claim": 0.35,
    "answer_only": 0.4,
    "disconnected_step": 0.6,  # for each step
    "redundant_document": 0.65,  # for each document
    # The link from the steps to the answer.
    "answer_not_derived": 0.05,
    "answer_repeats_question": 0.25,
    "answer_in_other_row": 0.4,
    "other_conclusion": 0.5,
    "missing_hop": 0.4,
    "claim_not_examined": 0.4,
    # A query of template=sql against its question.
    "unused_value": 0.4,
    "unused_operation": 0.4,
    "unused_column": 0.7,
    "unknown_name": 0.4,
    "unrequested_value": 0.4,
    "unrequested_operation": 0.5,
    "unrelated_query": 0.2,
}
