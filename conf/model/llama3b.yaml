defaults: [local]
name: meta-llama/Llama-3.2-3B-Instruct
parameters: 3
chat_options:
  date_string: 26 Jul 2024 # or the template writes today, and prompts change overnight
