# CRAFT's judge, on a server of yours: see docs/judge.md.
defaults:
  - model
  - _self_
generator:
  name: Qwen/Qwen3-30B-A3B-Instruct-2507
  concurrency: 64
