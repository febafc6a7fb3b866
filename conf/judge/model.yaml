# For a model in this process, add for example model@judge.generator=qwen7b.
defaults:
  - /model@generator: server
_target_: components.judges.model.ModelJudge
sampling: {max_new_tokens: 512, temperature: 0.0}
attempts: 3
