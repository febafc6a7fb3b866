defaults:
  - splits@_here_
path: null # a directory with the benchmark's own files
root: ${paths.data}
cache: ${paths.cache}
