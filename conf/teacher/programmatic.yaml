_target_: components.teachers.teacher.Programmatic
seed: ${data.seed}
questions_per_example: 1
max_rows: 12
