# A null split is the usual one for its purpose. A limit takes a seeded sample.
split: null # evaluated, inspected or scored
limit: null
train_split: null
train_limit: null
validation_split: null
validation_limit: null
max_characters: null # leaves out questions whose cells or documents hold more
seed: 0 # apart from the training seed, so that runs with different seeds share a test set
