# @package _global_
defaults:
  - /stage/score
  - override /template: v4 # its scorers include the judge

bare_template: {_target_: every_kind.BareAnswer}
substring_judge: {_target_: every_kind.SubstringJudge}

reward:
  scorers:
    judge: {judge: "${substring_judge}"}

pipeline:
  data:
    stage: {_target_: components.stages.load.Load, source: {_target_: every_kind.Capitals}, part: test}
  taught:
    stage: {_target_: components.stages.teach.Teach, teacher: {_target_: every_kind.CitingTeacher}}
    inputs: {examples: data}
  searches:
    stage:
      _target_: components.stages.search.Search
      policy: {_target_: every_kind.ConstantGenerator}
      template: ${bare_template}
      step_scorer: {_target_: every_kind.ConstantStepScorer}
      methods: {first: {_target_: every_kind.DelegatingMethod}}
      sampling: {max_new_tokens: 8, temperature: 1}
      seed: 0
      n: [1]
      aggregate: mean
      max_steps: 4
    inputs: {examples: taught}
  picks:
    stage:
      _target_: ${score._target_}
      template: ${bare_template}
      scorers:
        length: {_target_: every_kind.AnswerLength}
        judge: ${reward.scorers.judge}
    inputs: {examples: taught, outputs: searches}
  report:
    stage: {_target_: every_kind.CountLines}
    inputs: {scored: picks}
