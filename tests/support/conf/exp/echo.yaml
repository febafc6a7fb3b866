# @package _global_
# One stage and no model, for tests of the runner itself.
echo:
  _target_: tests.support.plugins.EchoStage
  text: hello
  failure_mode: none
  path: null
  options: {}

pipeline:
  report:
    stage: ${echo}
