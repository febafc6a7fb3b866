# @package _global_
# Search with any policy and step scorer, training nothing
defaults:
  - /pipeline/search
  - override /template: tattoo

search:
  sampling: {max_new_tokens: 1024}

pipeline:
  test_data:
    stage: {part: whole} # nothing is trained, so nothing is held out
