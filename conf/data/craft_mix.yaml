defaults:
  - shared/splits@_here_
  - hotpotqa@sources.hotpotqa
  - 2wiki@sources.2wiki
  - musique@sources.musique
_target_: components.data.mixture.Mixture
weights: {hotpotqa: 1, 2wiki: 1, musique: 2}
sources:
  hotpotqa: {limit: 2000}
  2wiki: {limit: 2000}
  musique: {limit: 2000}
