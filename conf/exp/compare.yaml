# @package _global_
# Results tables and plots over tracked runs; runs.sweep=NAME takes one sweep's
command: compare
runs:
  sweep: null # a sweep's name or run id
  filter: null # an MLflow search, such as "params.model = 'qwen7b'"
