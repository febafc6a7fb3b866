defaults:
  - shared/hub@_here_
_target_: components.data.benchmarks.multihop.TwoWiki
repository: framolfese/2WikiMultihopQA
subset: null
