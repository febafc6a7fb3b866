# accelerate launch --config_file conf/accelerate/fsdp.yaml --num_processes N -m runner +exp=...
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
num_machines: 1
num_processes: 2
fsdp_config:
  fsdp_version: 2
  fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP
  fsdp_reshard_after_forward: true
  fsdp_state_dict_type: FULL_STATE_DICT # the adapter is read from a checkpoint as one file
  fsdp_cpu_ram_efficient_loading: false # the first rank also loads models alone, to evaluate
  fsdp_offload_params: false
