defaults:
  - shared/splits@_here_
  - tablebench@sources.tablebench
  - wtq@sources.wtq
  - mmqa@sources.mmqa

_target_: components.data.mixture.Mixture
