defaults: [local]
name: HuggingFaceTB/SmolLM2-360M-Instruct
parameters: 0.36
