# @package _global_
# The methods that train nothing. Only the stages that `methods` needs are run.
defaults:
  - /stage/generate
  - /stage/score

methods: [zero_shot]

pipeline:
  test_data:
    stage: {_target_: components.stages.load.Load, source: "${data}", part: test}
  generate_zero_shot:
    stage: ${generate}
    inputs: {examples: test_data}
  zero_shot:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_zero_shot, audit: "${audited.zero_shot}"}
  remove_zero_shot:
    stage: ${removal}
    inputs: {examples: test_data, outputs: generate_zero_shot}
  generate_post_hoc:
    stage:
      _target_: components.stages.generate.Generate
      model: ${model}
      template: ${template}
      sampling: ${decoding}
      seed: ${seed}
      post_hoc: true
    inputs: {examples: test_data}
  post_hoc:
    stage: ${score}
    inputs: {examples: test_data, outputs: generate_post_hoc}
  report:
    stage: ${report}
    inputs: {examples: test_data, methods: "${methods}"}
