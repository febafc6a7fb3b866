defaults:
  - shared/benchmark@_here_
_target_: components.data.benchmarks.tabfact.TabFact
url: https://github.com/wenhuchen/Table-Fact-Checking/archive/2ab782ba42b5808076ac91fec846473aa5315a79.zip
