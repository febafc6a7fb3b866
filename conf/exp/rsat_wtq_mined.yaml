# @package _global_
# The same as rsat_wtq_published, after SFT on traces from mined queries
defaults:
  - rsat_wtq_published
  - override /data@traces: wtq
  - override /teacher: mined

teacher: {max_mined: 500}
