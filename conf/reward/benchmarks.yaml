# @package reward.scorers
denotation_accuracy: {_target_: components.scorers.benchmark.Denotation, sources: [wtq]}
tabfact_accuracy: {_target_: components.scorers.benchmark.Verdict, sources: [tabfact]}
bleu: {_target_: components.scorers.benchmark.Bleu, sources: [fetaqa]}
rouge_1: {_target_: components.scorers.benchmark.Rouge, sources: [fetaqa], variant: rouge1}
rouge_2: {_target_: components.scorers.benchmark.Rouge, sources: [fetaqa], variant: rouge2}
rouge_l: {_target_: components.scorers.benchmark.Rouge, sources: [fetaqa], variant: rougeL}
official_em:
  _target_: components.scorers.benchmark.OfficialExactMatch
  sources: [hotpotqa, 2wiki, musique]
official_f1:
  _target_: components.scorers.benchmark.OfficialF1
  sources: [hotpotqa, 2wiki, musique]
  all_or_nothing_on_yes_no: [hotpotqa, 2wiki]
tablebench_score:
  _target_: components.scorers.table_benchmarks.TableBenchScore
  sources: [tablebench_nr, tablebench_fc, tablebench_da]
mmqa_em: {_target_: components.scorers.table_benchmarks.MmqaMatch, sources: [mmqa], partial: false}
mmqa_pm: {_target_: components.scorers.table_benchmarks.MmqaMatch, sources: [mmqa], partial: true}
