defaults: [local]
name: deepseek-ai/DeepSeek-R1-Distill-Qwen-14B
parameters: 14
batch_size: 32
