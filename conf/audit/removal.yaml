# @package _global_
# The removal test, which generates each method's outputs twice more.
audited:
  zero_shot: remove_zero_shot
  sft: remove_sft
  trained: remove_trained
