defaults:
  - _self_
  - model: smollm2_135m
  - data: builtin
  - data@traces: null # SFT's examples, where they are not `data`
  - nli: deberta_base
  - judge: nli
  - template: rsat
  - exp: null
  - override hydra/sweeper: footnote
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
dry_run: false
command: pipeline

paths:
  data: null # a directory that holds each benchmark under its name; null downloads them
  store: store
  cache: ${oc.env:XDG_CACHE_HOME,'~/.cache'}/footnote

mlflow:
  tracking_uri: ${oc.env:MLFLOW_TRACKING_URI,'sqlite:///mlflow.db'}
  experiment: footnote
  run_name: null
  parent_run: null # set by a sweep

pipeline: {}

# The tables at the end of a sweep, and of +exp=compare.
compare:
  _target_: components.reports.compare.Compare
  baseline: null # the run that is subtracted from the others; null is the first of each model
  curve: train_grpo/reward

hydra:
  help:
    header: Footnote. With no arguments, it lists its experiments and sweeps.
  searchpath: [pkg://sweeps]
  output_subdir: null # its copy of the config would contain credentials; see config.yaml in the outputs
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
