_target_: components.verifier.step_scorer.Verifier
model: ${model}
template: ${verifier_template}
sampling: ${verifier_decoding}
