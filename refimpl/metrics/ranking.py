"""ndcg, map and pre: weighted means over queries."""

import numpy as np

from refimpl.arrays import Array
from refimpl.objectives.queries import Queries, gains, relevance


def query_scores(name: str, y: Array, queries: Queries, cutoff: float, exponential: bool) -> Array:
    """For labels in ranked order. NaN where ndcg or map finds no relevant row."""
    if name == "ndcg":
        gain = gains(y, exponential)
        ideal = queries.ideal_dcg(gain, cutoff)
        return np.where(ideal > 0, queries.dcg(gain, cutoff) / ideal, np.nan)
    hit = relevance(y, name) * (queries.position < cutoff)
    if name == "pre":
        return queries.total(hit) / np.minimum(queries.sizes, cutoff)
    precision = queries.running(hit) / (queries.position + 1)
    return queries.total(precision * hit) / np.minimum(queries.total(y), cutoff)
