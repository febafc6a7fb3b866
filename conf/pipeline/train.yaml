# @package _global_
# Teach, SFT and GRPO. A method's own pipeline names the result of GRPO.
defaults:
  - /pipeline/evaluate
  - /teacher: given
  - /stage/sft
  - /stage/grpo

pipeline:
  sft_data:
    stage:
      _target_: components.stages.load.Load
      source: ${oc.select:traces,${data}}
      part: train
  sft_validation_data:
    stage:
      _target_: components.stages.load.Load
      source: ${oc.select:traces,${data}}
      part: validation
  teach:
    stage: {_target_: components.stages.teach.Teach, teacher: "${teacher}"}
    inputs: {examples: sft_data}
  teach_validation:
    stage: ${pipeline.teach.stage}
    inputs: {examples: sft_validation_data}
  train_sft:
    stage: ${sft}
    inputs: {traces: teach, validation: teach_validation}
  generate_sft:
    stage: ${generate}
    inputs: {examples: test_data, weights: train_sft}
  sft:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_sft, audit: "${audited.sft}"}
  remove_sft:
    stage: ${removal}
    inputs: {examples: test_data, outputs: generate_sft, weights: train_sft}
  grpo_data:
    stage: {_target_: components.stages.load.Load, source: "${data}", part: train}
  train_grpo:
    stage: ${grpo}
    inputs: {examples: grpo_data, start: train_sft}
