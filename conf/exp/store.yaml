# @package _global_
# List the stage store; store.prune_days=N or store.prune_key=KEY prunes it
command: store
store:
  _target_: runner.store_command.StoreCommand
  prune_days: null
  prune_key: null
