defaults:
  - splits@_here_
path: null # a directory with the benchmark's own files or the hub's, or one such file
root: ${paths.data}
revision: null # a branch, tag or commit; null is the cached commit, or else the latest
