# @package _global_
# Show data as the model will see it, with token counts
inspect:
  _target_: components.stages.inspect.Inspect
  model: ${model}
  template: ${template}
  show: 2

pipeline:
  data:
    stage: {_target_: components.stages.load.Load, source: "${data}", part: whole}
  report:
    stage: ${inspect}
    inputs: {examples: data}
