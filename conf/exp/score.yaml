# @package _global_
# Score any system's outputs: predictions=FILE
defaults:
  - /stage/score

predictions: ???

pipeline:
  data:
    stage: {_target_: components.stages.load.Load, source: "${data}", part: whole}
  outputs:
    stage:
      _target_: components.stages.predictions.Predictions
      path: ${predictions}
      source: ${data}
    inputs: {examples: data}
  predictions:
    stage: ${score}
    inputs: {examples: data, outputs: outputs}
  report:
    stage: ${report}
    inputs: {examples: data, methods: [predictions]}
