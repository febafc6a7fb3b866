defaults: [local]
name: Qwen/Qwen3-8B
parameters: 8
chat_options:
  enable_thinking: false # a review is its own reasoning
