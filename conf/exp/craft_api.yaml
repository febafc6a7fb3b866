# @package _global_
# CRAFT's API-model baseline: model.name=NAME model.url=URL
defaults:
  - /pipeline/evaluate
  - override /model: server
  - override /data: craft_mix
  - override /template: v1
  - override /judge: qwen3_30b

decoding:
  max_new_tokens: 512
