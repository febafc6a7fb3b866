# @package _global_
decoding:
  _target_: components.generators.generator.SamplingParams
  max_new_tokens: 1024
  temperature: 0.0
  top_p: 1.0
  top_k: 0

generate:
  _target_: components.stages.generate.Generate
  model: ${model}
  template: ${template}
  sampling: ${decoding}
  seed: ${seed}
  samples: 1 # above 1, this many outputs vote by answer, and their agreement is the confidence
  vote_temperature: 0.7 # of all the samples but the first, which follows `decoding`

removal:
  _target_: components.stages.removal.Removal
  model: ${model}
  template: ${template}
  sampling: ${decoding}

audited: {zero_shot: null, sft: null, trained: null} # +audit=removal fills these in
