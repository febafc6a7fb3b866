# Any token classifier that was trained to label the end of each step.
_target_: components.search.prm.Prm
name: HuggingFaceH4/Qwen2.5-Math-1.5B-Instruct-PRM-0.2
revision: null
device: auto
separator: "\n\n"
positive_label: 1
max_prompt_tokens: 3072
