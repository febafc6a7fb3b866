_target_: components.search.step_scorer.NliStepScorer
nli: ${nli}
