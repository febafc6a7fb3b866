_target_: components.models.nli.NliModel
name: cross-encoder/nli-deberta-v3-base
revision: null
device: auto
batch_tokens: null # null suits the device
