# @package _global_
defaults:
  - v1
