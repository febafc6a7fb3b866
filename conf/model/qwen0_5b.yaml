defaults: [local]
name: Qwen/Qwen2.5-0.5B-Instruct
parameters: 0.5
