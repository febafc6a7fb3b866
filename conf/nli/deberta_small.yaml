defaults: [deberta_base]
name: cross-encoder/nli-deberta-v3-small
