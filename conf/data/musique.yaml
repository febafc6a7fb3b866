defaults:
  - shared/hub@_here_
_target_: components.data.benchmarks.multihop.Musique
repository: dgslibisey/MuSiQue
subset: null
