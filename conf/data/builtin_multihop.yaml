defaults:
  - shared/splits@_here_
_target_: components.data.synthetic.builtin_multihop.BuiltinMultiHop
distractors: 2
