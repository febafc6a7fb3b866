defaults: [local]
name: HuggingFaceTB/SmolLM2-135M-Instruct
parameters: 0.135
