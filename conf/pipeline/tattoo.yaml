# @package _global_
# Make reviews, train the verifier on them, test it on steps, and search with it.
defaults:
  - /pipeline/search
  - /data@step_data: builtin # the tables on which step accuracy is measured
  - /reviews: programmatic
  - /stage/sft
  - /stage/grpo

verifier_weights: train_grpo # train_sft leaves GRPO out
verifiers: [verifier, verifier_without_tools] # tested on steps; verifier_after_sft is a third
sft_share: 0.83 # of the reviews; GRPO has the rest

step_data: {limit: 200}
sft:
  template: ${verifier_template}
grpo:
  template: ${verifier_template}
  reward: ${verifier_reward}
  temperature: 1.0 # so that a label's probability is the model's own
  max_new_tokens: ${verifier_decoding.max_new_tokens}

verify:
  _target_: components.stages.generate.Generate
  model: ${model}
  template: ${verifier_template}
  sampling: ${verifier_decoding}
  seed: ${seed}

pipeline:
  review_data:
    stage: {_target_: components.stages.load.Load, source: "${oc.select:traces,${data}}", part: train}
  sft_reviews:
    stage: {_target_: components.stages.split.Split, share: "${sft_share}", side: first}
    inputs: {examples: reviews}
  grpo_reviews:
    stage: {_target_: components.stages.split.Split, share: "${sft_share}", side: second}
    inputs: {examples: reviews}
  train_sft:
    stage: ${sft}
    inputs: {traces: sft_reviews}
  train_grpo:
    stage: ${grpo}
    inputs: {examples: grpo_reviews, start: train_sft}

  step_tables:
    stage: {_target_: components.stages.load.Load, source: "${step_data}", part: test}
  test_steps:
    stage:
      _target_: components.stages.teach.Teach
      teacher:
        _target_: components.verifier.perturbations.PerturbationTeacher
        tools: {_target_: components.verifier.tools.Tools}
        seed: ${step_data.seed}
        slips: [row, column, filter, arithmetic, topic]
        slips_per_question: 2
    inputs: {examples: step_tables}
  review_steps:
    stage: ${verify}
    inputs: {examples: test_steps, weights: "${verifier_weights}"}
  review_steps_after_sft:
    stage: ${verify}
    inputs: {examples: test_steps, weights: train_sft}
  review_steps_without_tools:
    stage:
      _target_: components.stages.generate.Generate
      model: ${model}
      template:
        _target_: components.verifier.template.VerifierTemplate
        tools: {_target_: components.verifier.tools.Tools, enabled: false}
        max_prompt_tokens: ${verifier_template.max_prompt_tokens}
      sampling: ${verifier_decoding}
      seed: ${seed}
    inputs: {examples: test_steps, weights: "${verifier_weights}"}
  verifier:
    stage:
      _target_: components.stages.score.ScoreStage
      template: ${verifier_template}
      scorers: ${verifier_reward.scorers}
    inputs: {examples: test_steps, outputs: review_steps}
  verifier_after_sft:
    stage: ${pipeline.verifier.stage}
    inputs: {examples: test_steps, outputs: review_steps_after_sft}
  verifier_without_tools:
    stage: ${pipeline.verifier.stage}
    inputs: {examples: test_steps, outputs: review_steps_without_tools}

  searches:
    inputs: {verifier_weights: "${verifier_weights}"}
  report:
    inputs: {steps: test_steps, verifiers: "${verifiers}"}
