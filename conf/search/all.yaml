_target_: components.stages.search.Search
policy: ${policy}
template: ${template}
step_scorer: ${step_scorer}
seed: ${seed}
sampling: {max_new_tokens: 8192, temperature: 0.6, top_p: 0.95}
n: [4, 8, 16, 32]
aggregate: mean # of a candidate's step scores; or min, or last
max_steps: 40 # a tree search then lets each candidate run to its end
questions_at_once: 64
methods: # null turns one off
  greedy: {_target_: components.search.methods.Greedy}
  majority: {_target_: components.search.methods.MajorityVote}
  best_possible: {_target_: components.search.methods.BestPossible, measure: "${reward.scorers.accuracy}"}
  beam: {_target_: components.search.methods.Beam, width: 4}
  dvts: {_target_: components.search.methods.Dvts, width: 4}
  weighted_best_of_n: {_target_: components.search.methods.BestOfN, weighted: true}
  best_of_n: {_target_: components.search.methods.BestOfN}
