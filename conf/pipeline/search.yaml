# @package _global_
# Search with `policy` and `step_scorer`. `model` is the verifier.
defaults:
  - /model@policy: smollm2_135m
  - /stage/score
  - /stage/verifier
  - /step_scorer: verifier
  - /search: all
  - /reward/accuracy

report:
  _target_: components.stages.search_report.SearchReport
  measure: accuracy

pipeline:
  test_data:
    stage: {_target_: components.stages.load.Load, source: "${data}", part: test}
  searches:
    stage: ${search}
    inputs: {examples: test_data}
  picks:
    stage: ${score}
    inputs: {examples: test_data, outputs: searches}
  report:
    stage: ${report}
    inputs: {examples: test_data, methods: [picks]}
