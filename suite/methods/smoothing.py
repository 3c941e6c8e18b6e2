"""Three ways to take the noise and the steps out of a histogram with even bins."""

import numpy as np
from scipy.special import ndtr

from suite.jit import kernel

_WIDTHS_PER_OCTAVE = 4


def smooth_353qh(contents: np.ndarray, times: int) -> np.ndarray:
    """Tukey's "353QH twice", which is ROOT's `TH1::Smooth`.

    Running medians of 3, 5 and 3 bins remove outliers; Q rounds the flat tops that they leave; H
    is a running mean. "Twice" does the same to the residuals, and adds them back.
    """
    scratch = np.empty(len(contents))
    for _ in range(times if len(contents) >= 3 else 0):
        trend = contents.astype(np.float64)
        _353qh(trend, scratch)
        residuals = contents - trend
        _353qh(residuals, scratch)
        contents = np.maximum(trend + residuals, 0)
    return contents


@kernel
def _353qh(z: np.ndarray, other: np.ndarray) -> None:
    """In place. The steps write to `z` and to `other` in turn."""
    n = len(z)
    _running_median_of_3(z, other)
    other[0] = _median(other[0], other[1], 3 * other[1] - 2 * other[2])
    other[-1] = _median(other[-1], other[-2], 3 * other[-2] - 2 * other[-3])

    _running_median_of_3(other, z)  # which stays next to the ends, where 5 do not fit
    for i in range(2, n - 2):
        # The least and the greatest of a bin's four neighbours cannot be the median.
        a, b, c, d = other[i - 2], other[i - 1], other[i + 1], other[i + 2]
        z[i] = _median(other[i], max(min(a, b), min(c, d)), min(max(a, b), max(c, d)))
    _running_median_of_3(z, other)

    _round_flat_tops(other, z)
    before = z[0]
    for i in range(1, n - 1):
        before, z[i] = z[i], (before + 2 * z[i] + z[i + 1]) / 4


@kernel(inner=True)
def _median(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@kernel(inner=True)
def _running_median_of_3(z: np.ndarray, medians: np.ndarray) -> None:
    medians[0], medians[-1] = z[0], z[-1]
    for i in range(1, len(z) - 1):
        medians[i] = _median(z[i - 1], z[i], z[i + 1])


@kernel(inner=True)
def _round_flat_tops(z: np.ndarray, rounded: np.ndarray) -> None:
    """A peak or valley of three equal bins becomes a parabola through its neighbours."""
    for i in range(len(z)):
        rounded[i] = z[i]
    for i in range(2, len(z) - 2):
        left, right = z[i - 2] - z[i], z[i + 2] - z[i]
        if z[i - 1] == z[i] == z[i + 1] and left * right > 0:
            side = -1 if abs(right) > abs(left) else 1
            steep, gentle = z[i - 2 * side], z[i + 2 * side]
            rounded[i] = 4 * z[i] / 3 - steep / 2 + gentle / 6
            rounded[i + side] = z[i] + (gentle - steep) / 2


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
        gaussian = np.diff(ndtr((np.arange(-n, n + 2) - 0.5) / width))
        spectrum += np.fft.rfft(source, 4 * n) * np.fft.rfft(gaussian, 4 * n)
    below, inside, above, _ = np.fft.irfft(spectrum).reshape(4, n)
    return inside + (below + above)[::-1] if border == "mirror" else inside
