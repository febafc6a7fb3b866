defaults:
  - shared/benchmark@_here_
_target_: components.data.benchmarks.wtq.Wtq
url: https://github.com/ppasupat/WikiTableQuestions/archive/7d455a5a707b96341ef72aff9428749d443d8aa9.zip
