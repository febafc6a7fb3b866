defaults:
  - shared/splits@_here_
_target_: components.data.synthetic.builtin.Builtin
min_rows: 3
max_rows: 5
max_columns: 4
