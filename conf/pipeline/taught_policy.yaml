# @package _global_
# Teaches a search's policy the format first, which a very small model needs.
defaults:
  - /stage/sft@policy_sft
  - /teacher: programmatic

policy_sft:
  model: ${policy}

pipeline:
  policy_traces:
    stage: {_target_: components.stages.teach.Teach, teacher: "${teacher}"}
    inputs: {examples: review_data}
  train_policy:
    stage: ${policy_sft}
    inputs: {traces: policy_traces}

  searches:
    inputs: {policy_weights: train_policy}
