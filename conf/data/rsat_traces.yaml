defaults:
  - shared/benchmark@_here_
_target_: components.data.benchmarks.rsat_traces.RsatTraces
url: https://github.com/JugalGajjar/RSAT/archive/b30ea059bbc36452954f3388f5f5a8f1c7597757.zip
