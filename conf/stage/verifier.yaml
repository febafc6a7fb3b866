# @package _global_
# The verifier's format, tools and reward. The weights are Footnote's own.
tools:
  _target_: components.verifier.tools.Tools
  enabled: true
  seconds: 2 # for one call
  megabytes: 256
  max_characters: 300 # of a result
  max_calls: 3 # for one step

verifier_template:
  _target_: components.verifier.template.VerifierTemplate
  tools: ${tools}
  max_prompt_tokens: 12288

verifier_decoding:
  _target_: components.generators.generator.SamplingParams
  max_new_tokens: 512
  temperature: 0.0

verifier_reward:
  _target_: components.scorers.reward.Reward
  weights: {label: 1.0, calibration: 0.2, tool: 0.5}
  scorers:
    format: {_target_: components.scorers.answer.Format}
    label: {_target_: components.verifier.rewards.LabelMatch}
    calibration: {_target_: components.verifier.rewards.Calibration}
    tool: {_target_: components.verifier.rewards.ToolSupport}
