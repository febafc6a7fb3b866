defaults: [local]
name: meta-llama/Llama-3.2-1B-Instruct
parameters: 1
chat_options:
  date_string: 26 Jul 2024 # or the template writes today, and prompts change overnight
