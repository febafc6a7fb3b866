defaults:
  - shared/hub@_here_

_target_: components.data.benchmarks.tablebench.TableBench
repository: Multilingual-Multimodal-NLP/TableBench
subset: table_bench
