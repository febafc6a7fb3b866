# @package _global_
# Both are servers. For a model in this process, add for example model@expert.generator=qwen7b.
defaults:
  - /model@expert.generator: server
  - /model@labeller.generator: server

expert:
  _target_: components.verifier.expert.Trajectories
  template: ${template}
  sampling: {max_new_tokens: 4096, temperature: 0.8}
  seed: ${data.seed}
  samples: 4
  max_steps: 30

labeller:
  _target_: components.verifier.expert.Labels
  template: ${verifier_template}
  sampling: {max_new_tokens: 1024, temperature: 0.0}

pipeline:
  trajectories:
    stage: {_target_: components.stages.teach.Teach, teacher: "${expert}"}
    inputs: {examples: review_data}
  labels:
    stage: {_target_: components.stages.teach.Teach, teacher: "${labeller}"}
    inputs: {examples: trajectories}
  reviews:
    stage:
      _target_: components.stages.teach.Teach
      teacher:
        _target_: components.verifier.expert.ToolCalls
        generator: ${labeller.generator}
        template: ${labeller.template}
        sampling: ${labeller.sampling}
    inputs: {examples: labels}
