defaults:
  - shared/hub@_here_

_target_: components.data.benchmarks.mmqa.Mmqa
repository: table-benchmark/mmqa
subset: null
