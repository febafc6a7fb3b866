defaults:
  - shared/hub@_here_
_target_: components.data.benchmarks.multihop.HotpotQa
repository: hotpotqa/hotpot_qa
subset: distractor
