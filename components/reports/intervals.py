"""Means with 95% confidence intervals that are clustered by table or document set."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

MIN_CLUSTERS = 5  # with fewer, the clustered standard error is itself too uncertain to report
UNBOUNDED_MEASURES = ("reward", "removal_gap")  # not proportions, even if all values are in [0, 1]


class Estimate(TypedDict):
    mean: float
    low: float | None  # None with too few clusters, or if the measure has no interval
    high: float | None
    n: int


def compute_mean(values: Sequence[float]) -> Estimate:
    """Return an estimate without an interval."""
    return Estimate(mean=fmean(values), low=None, high=None, n=len(values))


def compute_confidence_interval(
    values: Sequence[float], clusters: Sequence[str], is_proportion: bool = False
) -> Estimate:
    """Return the mean of `values` with a t interval on its cluster-robust standard error.

    With `is_proportion`, return the Wilson interval at the effective sample size instead, so that
    40 successes in 40 trials do not give an interval of zero width.
    """
    from scipy.special import stdtrit

    mean, value_count = fmean(values), len(values)
    residuals: defaultdict[str, float] = defaultdict(float)
    for value, cluster in zip(values, clusters, strict=True):
        residuals[cluster] += value - mean
    cluster_count = len(residuals)
    if cluster_count < 2:
        return compute_mean(values)
    sum_of_squares = math.fsum(residual * residual for residual in residuals.values())
    variance = cluster_count / (cluster_count - 1) * sum_of_squares / value_count**2
    t = float(stdtrit(cluster_count - 1, 0.975))
    if not is_proportion:
        margin = t * math.sqrt(variance)
        return Estimate(mean=mean, low=mean - margin, high=mean + margin, n=value_count)
    inverse_sample_size = variance / (mean * (1 - mean)) if variance > 1e-20 else 1 / cluster_count
    correction = t * t * inverse_sample_size
    center = (mean + correction / 2) / (1 + correction)
    margin = math.sqrt(correction * mean * (1 - mean) + correction**2 / 4) / (1 + correction)
    low, high = max(0.0, min(mean, center - margin)), min(1.0, max(mean, center + margin))
    return Estimate(mean=mean, low=low, high=high, n=value_count)


def estimate_measure(measure: str, values: Sequence[float], clusters: Sequence[str]) -> Estimate:
    """Return the mean of `values`, with an interval if there are at least MIN_CLUSTERS clusters."""
    if len(set(clusters)) < MIN_CLUSTERS:
        return compute_mean(values)
    is_proportion = measure not in UNBOUNDED_MEASURES and all(0 <= value <= 1 for value in values)
    return compute_confidence_interval(values, clusters, is_proportion)


def get_cluster_count_notes(cluster_count: int) -> list[str]:
    """Return a note for the user if `cluster_count` is too low for intervals."""
    if cluster_count >= MIN_CLUSTERS:
        return []
    return [
        f"The means have no intervals: those need {MIN_CLUSTERS} different tables or sets of "
        f"documents, and the test has {cluster_count}. Test on more of them."
    ]


def format_estimate(estimate: Estimate, sign: str = "") -> str:
    decimal_count = 3 if abs(estimate["mean"]) < 10 else 0
    mean = f"{estimate['mean']:{sign}.{decimal_count}f}"
    if estimate["low"] is None:
        return mean
    return f"{mean} [{estimate['low']:{sign}.2f}, {estimate['high']:{sign}.2f}]"
