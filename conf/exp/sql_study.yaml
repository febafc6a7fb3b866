# @package _global_
# template=sql on all of WTQ: SFT on mined queries, two rounds of self-training, then GRPO
defaults:
  - sql_quickstart

methods: [sft, round_1, round_2, grpo]

data: {limit: null}
traces:
  sources:
    business: {train_tables: 250}
teacher: {max_mined: null}
self_train: {max_questions: 2000}
sft: {batch_size: 16, micro_batch: 16, learning_rate: 2.0e-4}
