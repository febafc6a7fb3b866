defaults:
  - shared/splits@_here_
  - shared/table_options@_here_
_target_: components.data.file.File
path: ???
test_share: 0.2 # of the tables of a single file, held out when a pipeline trains
