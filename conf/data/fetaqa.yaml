defaults:
  - shared/benchmark@_here_
_target_: components.data.benchmarks.fetaqa.FeTaQa
url: https://github.com/Yale-LILY/FeTaQA/archive/bbc441be807212d736c8c35a18146b530dde11d0.zip
