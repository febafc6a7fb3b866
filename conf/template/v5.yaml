# @package _global_
defaults:
  - shared/craft

template:
  tags: [answer]
