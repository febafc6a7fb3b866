# For a model in this process, add for example model@teacher.generator=qwen7b.
defaults:
  - /model@generator: server
_target_: components.teachers.teacher.ModelTeacher
template: ${template}
sampling: {max_new_tokens: 1024, temperature: 0.7}
seed: ${data.seed}
attempts: 2
show_answer: true
min_steps: 2
max_steps: 4
min_answer_f1: 0.8
