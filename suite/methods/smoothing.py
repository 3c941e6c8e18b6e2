"""Three ways to take the noise and the steps out of a histogram with even bins."""

import numpy as np
from scipy.special import ndtr

_WIDTHS_PER_OCTAVE = 4


def smooth_353qh(contents: np.ndarray, times: int) -> np.ndarray:
    """Tukey's "353QH twice", which is ROOT's `TH1::Smooth`.

    Running medians of 3, 5 and 3 bins remove outliers; Q rounds the flat tops that they leave; H
    is a running mean. "Twice" does the same to the residuals, and adds them back.
    """
    for _ in range(times if len(contents) >= 3 else 0):
        trend = _353qh(contents)
        contents = np.maximum(trend + _353qh(contents - trend), 0)
    return contents


def _353qh(contents: np.ndarray) -> np.ndarray:
    z = _running_median_of_3(contents)
    for end, inwards in ((0, 1), (-1, -1)):
        near, far = z[end + inwards], z[end + 2 * inwards]
        z[end] = sorted([z[end], near, 3 * near - 2 * far])[1]
    z = _round_flat_tops(_running_median_of_3(_running_median_of_5(z)))
    z[1:-1] = (z[:-2] + 2 * z[1:-1] + z[2:]) / 4
    return z


def _median(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _running_median_of_3(z: np.ndarray) -> np.ndarray:
    return np.concatenate([z[:1], _median(z[:-2], z[1:-1], z[2:]), z[-1:]])


def _running_median_of_5(z: np.ndarray) -> np.ndarray:
    """The bins next to the ends get a median of 3."""
    medians = _running_median_of_3(z)
    lower, higher = np.minimum(z[:-1], z[1:]), np.maximum(z[:-1], z[1:])
    # The least and the greatest of a bin's four neighbours cannot be the median.
    inner = np.maximum(lower[:-3], lower[3:]), np.minimum(higher[:-3], higher[3:])
    medians[2:-2] = _median(z[2:-2], *inner)
    return medians


def _round_flat_tops(z: np.ndarray) -> np.ndarray:
    """A peak or valley of three equal bins becomes a parabola through its neighbours."""
    middle = z[2:-2]
    left, right = z[:-4] - middle, z[4:] - middle
    flat = np.flatnonzero((z[1:-3] == middle) & (z[3:-1] == middle) & (left * right > 0))
    side = np.where(np.abs(right[flat]) > np.abs(left[flat]), -1, 1)
    at = flat + 2
    steep, gentle = z[at - 2 * side], z[at + 2 * side]
    rounded = z.copy()
    rounded[at] = 4 * z[at] / 3 - steep / 2 + gentle / 6
    rounded[at + side] = z[at] + (gentle - steep) / 2
    return rounded


def spline(contents: np.ndarray, order: int, at: np.ndarray) -> np.ndarray:
    """The curve through the bins' centres, which are at 0, 1, 2, ..."""
    n = len(contents)
    if n <= order:
        return np.interp(at, np.arange(n), contents)
    if order > 2:
        from scipy.interpolate import make_interp_spline  # slow to import, and seldom needed

        return make_interp_spline(np.arange(n), contents, k=order)(at)
    left = np.minimum(np.maximum(at, 0), n - 2).astype(np.intp)
    step = at - left
    line = contents[left] + step * (contents[1:] - contents[:-1])[left]
    if order == 1:
        return line
    # TMVA's quadratic: the mean of the parabolas through three bins, to the left and to the right.
    bend = np.diff(contents, 2)
    bend = np.concatenate([bend[:1], bend, bend[-1:]])
    return line + step * (step - 1) * ((bend[:-1] + bend[1:]) / 4)[left]


def blur(contents: np.ndarray, widths: np.ndarray, border: str) -> np.ndarray:
    """Spread each bin over a Gaussian of its own width, in bins.

    What falls outside the range is lost ("none"), shared out within it ("renormalise"), or
    reflected ("mirror"). Nearly equal widths share one convolution.
    """
    n = len(contents)
    widths = widths.clip(0.1, n)
    rungs = np.rint(_WIDTHS_PER_OCTAVE * np.log2(widths / widths.min()))
    centres = np.arange(n) + 0.5
    spectrum = np.zeros(2 * n + 1, complex)
    for rung in np.unique(rungs[contents != 0]):
        width = widths.min() * 2 ** (rung / _WIDTHS_PER_OCTAVE)
        source = np.where(rungs == rung, contents, 0)
        if border == "renormalise":
            source /= ndtr((n - centres) / width) - ndtr(-centres / width)
        kernel = np.diff(ndtr((np.arange(-n, n + 2) - 0.5) / width))
        spectrum += np.fft.rfft(source, 4 * n) * np.fft.rfft(kernel, 4 * n)
    below, inside, above, _ = np.fft.irfft(spectrum).reshape(4, n)
    return inside + (below + above)[::-1] if border == "mirror" else inside
