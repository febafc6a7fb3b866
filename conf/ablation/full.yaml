# @package _global_
# Every reward term at its published weight.
