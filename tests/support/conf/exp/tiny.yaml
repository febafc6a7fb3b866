# @package _global_
defaults:
  - rsat_small
  - /size/tiny
