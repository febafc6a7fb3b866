# @package _global_
reviewer:
  _target_: components.verifier.mined.MinedReviewTeacher
  miner: {_target_: components.teachers.mined.MinedTeacher, seed: "${data.seed}"}
  tools: {_target_: components.verifier.tools.Tools}

pipeline:
  reviews:
    stage: {_target_: components.stages.teach.Teach, teacher: "${reviewer}"}
    inputs: {examples: review_data}
