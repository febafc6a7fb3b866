defaults:
  - shared/splits@_here_
  - wtq@sources.wtq
  - business@sources.business
  - _self_
_target_: components.data.mixture.Mixture
sources:
  business: {train_tables: 65}
