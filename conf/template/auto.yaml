# @package _global_
# For +exp=ask: the format that the model was trained on.
defaults:
  - /reward/grounding

template:
  _target_: footnote.templates.AutoTemplate
  max_prompt_tokens: 4096
  label_cells: false # for a model that records no format, which is asked as `rsat`
