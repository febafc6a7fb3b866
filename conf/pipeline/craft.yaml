# @package _global_
defaults:
  - /pipeline/train

methods: [zero_shot, sft, craft]
grpo_start: null # train_sft for a warm start; as published, GRPO starts from the base model

pipeline:
  train_grpo:
    inputs: {start: "${grpo_start}"}
  generate_craft:
    stage: ${generate}
    inputs: {examples: test_data, weights: train_grpo}
  craft:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_craft, audit: "${audited.trained}"}
  remove_trained:
    stage: ${removal}
    inputs: {examples: test_data, outputs: generate_craft, weights: train_grpo}
