# @package grpo
# RSAT's published settings.
_target_: components.stages.grpo.Grpo
model: ${model}
template: ${template}
reward: ${reward}
seed: ${seed}
lora:
  r: 32
  alpha: 64
  dropout: 0.0 # GRPO runs without dropout, so that its forward passes agree
  modules: null # every linear layer except the output head
freeze_embeddings: false # with lora=null, trains every weight except the embeddings
epochs: 1
max_steps: null
batch_size: 16 # completions in a step: 2 questions of 8
group_size: 8
learning_rate: 5.0e-5
schedule: cosine
warmup: 0.1
weight_decay: 0.0
max_grad_norm: 1.0
max_new_tokens: 1024
temperature: 0.9
top_p: 1.0
top_k: 0
loss_type: grpo
kl: 0.0
clip: 0.2
checkpoint_every: 10
micro_batch: 16 # below group_size, a prompt is computed more than once
activation_checkpointing: auto # only as many layers as free memory requires; or true, false
vllm: null # to sample through TRL's vLLM integration, such as {mode: colocate}
