"""Random numbers that are functions of a seed and an index, and so the same on any thread."""

import numpy as np

from suite.methods.trees.intrinsics import borrowing


@borrowing(inner=True)
def random_bits(seed: int, index: int) -> np.uint32:
    """A Weyl sequence, scrambled by MurmurHash3's finaliser."""
    bits = np.uint32(np.uint32(seed) + np.uint32(index) * np.uint32(0x9E3779B9))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@borrowing(inner=True)
def uniform(seed: int, index: int) -> float:
    return (random_bits(seed, index) + 0.5) * 2.0**-32


@borrowing(inner=True)
def choose_variables(wanted: np.ndarray, count: int, is_mean: bool, seed: int) -> None:
    """Mark `count` variables, or a Poisson number of them, by Floyd's sampling."""
    n_variables = len(wanted)
    if is_mean:
        time, count = np.float64(count), -1
        while time > 0:
            count += 1
            time += np.log(uniform(seed, n_variables + count))
    for variable in range(n_variables):
        wanted[variable] = False
    for last in range(n_variables - min(max(count, 1), n_variables), n_variables):
        drawn = int(uniform(seed, last) * (last + 1))
        wanted[last if wanted[drawn] else drawn] = True
