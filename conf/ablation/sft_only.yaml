# @package _global_
verifier_weights: train_sft
