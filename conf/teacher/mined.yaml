_target_: components.teachers.mined.MinedTeacher
seed: ${data.seed}
max_mined: null # mining stops once this many queries are found
generated_per_table: 0 # also writes this many questions for each table
