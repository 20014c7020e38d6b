"""Latent semantic analysis: articles as short dense vectors, whose cosines show how alike they are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Vectors = NDArray[np.float32]

_OVERSAMPLING, _POWER_ITERATIONS = 10, 2


def latent_vectors(weights: csr_array, sample: NDArray[np.intp], dimensions: int) -> Vectors:
    """A unit vector for each row of tf-idf weights, from a truncated SVD of the sampled rows."""
    # A word of one article relates it to no other.
    weights = weights[:, np.bincount(weights[sample].indices, minlength=weights.shape[1]) >= 2]
    dimensions = min(dimensions, len(sample) // 4, weights.shape[1] - 1)
    if dimensions < 1:
        return np.zeros((weights.shape[0], 1), np.float32)
    articles = weights @ _right_singular_vectors(weights[sample], dimensions)
    return unit(articles - articles.mean(axis=0))


def unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _right_singular_vectors(matrix: csr_array, count: int) -> Any:
    """Randomised SVD (Halko, Martinsson and Tropp 2011), several times faster than SciPy's exact `svds`."""
    transposed = matrix.T.tocsr()
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], count + _OVERSAMPLING), np.float32)
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(matrix @ (transposed @ basis))[0]
    projected = transposed @ basis
    squares, rotation = np.linalg.eigh(projected.T @ projected)
    return projected @ (rotation[:, -count:] / np.sqrt(squares[-count:].clip(1e-3)))
