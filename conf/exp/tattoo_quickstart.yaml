# @package _global_
# TaTToo in about 20 minutes on a CPU: SmolLM2-135M as verifier and as policy
defaults:
  - /pipeline/tattoo
  - /pipeline/taught_policy
  - override /template: tattoo

sft_share: 0.9

data: {train_limit: 110, limit: 20}
step_data: {limit: 10}
reviewer:
  slips: [row, filter, arithmetic, topic] # a wrong column is met only in the test
verifier_decoding: {max_new_tokens: 128}
verifier_template: {max_prompt_tokens: 2048}
template: {max_prompt_tokens: 1024}

sft:
  lora: {r: 16, alpha: 32, dropout: 0.0}
  epochs: 1
  batch_size: 6
  micro_batch: 6
  learning_rate: 2.0e-3
  checkpoint_every: 20
  activation_checkpointing: false
policy_sft:
  lora: ${sft.lora}
  max_steps: 40
  batch_size: 2
  learning_rate: 2.0e-3
  activation_checkpointing: false
grpo:
  lora: {r: 16, alpha: 32}
  max_steps: 4
  batch_size: 16
  group_size: 4
  micro_batch: 16
  learning_rate: 5.0e-5
  checkpoint_every: 4
  activation_checkpointing: false
search:
  sampling: {max_new_tokens: 128, temperature: 0.8, top_p: 1.0}
  n: [2, 4, 8]
  max_steps: 6
