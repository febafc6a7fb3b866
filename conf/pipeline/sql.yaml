# @package _global_
# SFT on mined queries, two rounds of self-training, then GRPO. `methods` decides which of them run.
defaults:
  - /pipeline/train

methods: [sft]
grpo_start: train_round_2 # or train_sft, or train_round_1

self_train:
  _target_: components.stages.self_train.SelfTrain
  model: ${model}
  template: ${template}
  sampling:
    _target_: components.generators.generator.SamplingParams
    max_new_tokens: ${decoding.max_new_tokens}
    temperature: 0.8
  samples: 6
  max_questions: null
  seed: ${seed}

pipeline:
  sample_round_1:
    stage: ${self_train}
    inputs: {examples: sft_data, traces: teach, weights: train_sft}
  train_round_1:
    stage: ${sft}
    inputs: {traces: sample_round_1, start: train_sft}
  generate_round_1:
    stage: ${generate}
    inputs: {examples: test_data, weights: train_round_1}
  round_1:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_round_1}
  sample_round_2:
    stage: ${self_train}
    inputs: {examples: sft_data, traces: sample_round_1, weights: train_round_1}
  train_round_2:
    stage: ${sft}
    inputs: {traces: sample_round_2, start: train_round_1}
  generate_round_2:
    stage: ${generate}
    inputs: {examples: test_data, weights: train_round_2}
  round_2:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_round_2}
  train_grpo:
    inputs: {start: "${grpo_start}"}
  generate_grpo:
    stage: ${generate}
    inputs: {examples: test_data, weights: train_grpo}
  grpo:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_grpo, audit: "${audited.trained}"}
  remove_trained:
    stage: ${removal}
    inputs: {examples: test_data, outputs: generate_grpo, weights: train_grpo}
  train_sft:
    inputs: {validation: null}
