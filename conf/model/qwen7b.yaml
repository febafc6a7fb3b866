defaults: [local]
name: Qwen/Qwen2.5-7B-Instruct
parameters: 7
