_target_: hydra_plugins.footnote_sweeper.FootnoteSweeper
params: null
gpus_per_job: 1
parallel: null # jobs at once; null is as many as the GPUs allow, 1 on a CPU, and all on Slurm
max_requeues: 20 # on Slurm, how often a job that reaches timeout_min is requeued to resume
