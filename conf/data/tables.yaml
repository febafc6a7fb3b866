defaults:
  - shared/splits@_here_
  - shared/table_options@_here_
_target_: components.data.file.TableFiles
path: ???
questions_per_table: 5
max_rows: 12
test_share: 0.2
