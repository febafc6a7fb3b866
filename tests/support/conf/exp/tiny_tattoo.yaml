# @package _global_
defaults:
  - tattoo_quickstart

model: {name: "${oc.env:TINY_POLICY}", device: cpu}
policy: {name: "${oc.env:TINY_POLICY}", device: cpu}
nli: {name: "${oc.env:TINY_NLI}", device: cpu}
data: {train_limit: 10, limit: 5}
step_data: {limit: 5}
verifier_decoding: {max_new_tokens: 12}
sft: {max_steps: 2}
policy_sft: {max_steps: 2}
grpo: {max_steps: 2, batch_size: 8}
search:
  sampling: {max_new_tokens: 12}
