defaults:
  - shared/splits@_here_
  - wtq@sources.wtq
  - fetaqa@sources.fetaqa
  - tabfact@sources.tabfact
_target_: components.data.mixture.Mixture
weights: {wtq: 1, fetaqa: 1, tabfact: 1}
