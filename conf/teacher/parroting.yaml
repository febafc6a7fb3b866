defaults:
  - programmatic@honest
_target_: components.teachers.parroting.Parroting
share: 0.25 # of the traces
seed: ${data.seed}
