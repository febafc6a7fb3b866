# accelerate launch --config_file conf/accelerate/ddp.yaml --num_processes N -m runner +exp=...
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
