# Any chat model: model=local model.name=HUB_ID_OR_FOLDER
_target_: components.generators.local.LocalModel
name: ???
revision: null
parameters: null # in billions, for plots
device: auto
dtype: auto
share_prompts: true
decode: auto # cuda_graphs on a CUDA GPU, else eager; see docs/sampler.md
speculation: true # verifies drafted tokens in each pass; the samples are the same
batch_size: null # the most sequences generated at once; null is 512 with cuda_graphs, else 64
batch_tokens: null # the most tokens whose keys and values are held; null follows the free memory
