# @package _global_
# Write a trained model as a directory that transformers loads: to=DIRECTORY
command: export
to: ???
trained: null # a store key or directory; null is the latest
base: null # the trained model's base model, if its directory has moved

export:
  _target_: footnote.commands.Export
  to: ${to}
  trained: ${trained}
  base: ${base}
