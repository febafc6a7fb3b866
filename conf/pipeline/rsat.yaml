# @package _global_
defaults:
  - /pipeline/train

methods: [zero_shot, post_hoc, sft, rsat]

pipeline:
  generate_rsat:
    stage: ${generate}
    inputs: {examples: test_data, weights: train_grpo}
  rsat:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_rsat, audit: "${audited.trained}"}
  remove_trained:
    stage: ${removal}
    inputs: {examples: test_data, outputs: generate_rsat, weights: train_grpo}
