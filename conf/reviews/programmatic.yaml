# @package _global_
reviewer:
  _target_: components.verifier.perturbations.PerturbationTeacher
  tools: {_target_: components.verifier.tools.Tools}
  seed: ${data.seed}
  slips: [row, column, filter, arithmetic, topic]
  slips_per_question: 1
  questions_per_example: 1
  max_rows: 12

pipeline:
  reviews:
    stage: {_target_: components.stages.teach.Teach, teacher: "${reviewer}"}
    inputs: {examples: review_data}
