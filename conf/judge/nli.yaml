_target_: components.judges.nli.NliJudge
nli: ${nli}
