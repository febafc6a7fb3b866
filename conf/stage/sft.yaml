# @package sft
# RSAT's published settings.
_target_: components.stages.sft.Sft
model: ${model}
template: ${template}
seed: ${seed}
lora:
  r: 64
  alpha: 128
  dropout: 0.05
  modules: null # every linear layer except the output head
freeze_embeddings: false # with lora=null, trains every weight except the embeddings
epochs: 3
max_steps: null
batch_size: 16
learning_rate: 2.0e-4
schedule: cosine
warmup: 0.05
weight_decay: 0.0
max_grad_norm: 1.0
max_target_tokens: 2048 # a longer trace is skipped, never truncated
checkpoint_every: 50 # steps; the checkpoint with the best validation loss is kept
micro_batch: 4
activation_checkpointing: auto # only as many layers as free memory requires; or true, false
