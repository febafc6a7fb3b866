defaults:
  - shared/splits@_here_
_target_: components.data.synthetic.business.Business
train_tables: 150
questions_per_table: 8
