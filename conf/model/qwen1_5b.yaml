defaults: [local]
name: Qwen/Qwen2.5-1.5B-Instruct
parameters: 1.5
