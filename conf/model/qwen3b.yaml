defaults: [local]
name: Qwen/Qwen2.5-3B-Instruct
parameters: 3
