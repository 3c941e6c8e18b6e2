"""TMVA's <PDF>: the file holds a raw histogram, from which TMVA::Reader rebuilds a table.

This follows that rebuilding, with its single precision, its floors and its skipped last bins.
"""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from scipy.special import erf

from suite.methods.smoothing import smooth_353qh, spline
from suite.models.tmva_xml.document import UnsupportedError, child, numbers

_TABLE_BINS = 10_000
_FLOOR = 1e-12
_MOST_SMOOTHINGS = 1000
_HISTOGRAM, _LINEAR, _QUADRATIC, _CUBIC, _QUINTIC, _KDE = range(6)
_ADAPTIVE, _RENORMALISE, _MIRROR = 2, 2, 3


class Histogram(NamedTuple):
    edges: np.ndarray
    contents: np.ndarray

    @property
    def centres(self) -> np.ndarray:
        return (self.edges[:-1] + self.edges[1:]) / 2

    def normalised(self) -> "Histogram":
        area = self.contents.mean() * (self.edges[-1] - self.edges[0])
        return Histogram(self.edges, _single(self.contents * (1 / area if area > 0 else 1)))


def is_stepped(pdf: Element) -> bool:
    return int(pdf.attrib["InterpolMethod"]) == _HISTOGRAM


def read_table(pdf: Element) -> Histogram:
    """The table that TMVA looks values up in, not yet normalised."""
    raw, method = _raw_histogram(pdf), int(pdf.attrib["InterpolMethod"])
    edges = np.linspace(raw.edges[0], raw.edges[-1], _TABLE_BINS + 1)
    if method == _KDE:
        return Histogram(edges, _single(_kernel_estimate(raw, edges, pdf)))
    smoothed = Histogram(raw.edges, _smoothed(raw.contents, _n_smoothings(raw.contents, pdf)))
    if method == _HISTOGRAM:
        return smoothed
    x = (edges[:-1] + edges[1:]) / 2
    curve = _spline(smoothed, method, x)
    plain = smoothed.contents[raw.edges[:-1].searchsorted(x, "right") - 1]
    return Histogram(edges, _single(np.maximum(np.where(curve > _FLOOR, curve, plain), _FLOOR)))


def polyline(histogram: Histogram, x: np.ndarray) -> np.ndarray:
    """Straight lines through the bins' centres, which carry on beyond the outermost."""
    at, y = histogram.centres, histogram.contents
    if len(y) == 1:
        return np.full(len(x), y[0])
    left = (at.searchsorted(x) - 1).clip(0, len(y) - 2)
    return y[left] + (x - at[left]) * (y[left + 1] - y[left]) / (at[left + 1] - at[left])


def _single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32).astype(np.float64)


def _raw_histogram(pdf: Element) -> Histogram:
    histogram = child(pdf, "Histogram")
    n_bins = int(histogram.attrib["NBins"])
    contents = _single(numbers(histogram, n_bins))
    if histogram.get("HasEquidistantBins", "1") == "0":
        return Histogram(numbers(child(pdf, "HistogramBinning"), n_bins + 1), contents)
    low, high = float(histogram.attrib["XMin"]), float(histogram.attrib["XMax"])
    if not low < high:
        raise ValueError(f"the histogram {histogram.get('Name')} has no range")
    return Histogram(np.linspace(low, high, n_bins + 1), contents)


def _n_smoothings(contents: np.ndarray, pdf: Element) -> int:
    """TMVA means to smooth each run of uncertain bins more, but each time smooths them all."""
    least, most = int(pdf.attrib["MinNSmooth"]), int(pdf.attrib["MaxNSmooth"])
    if most > _MOST_SMOOTHINGS:
        raise UnsupportedError(f"it smooths over {_MOST_SMOOTHINGS} times. Train it with fewer")
    if most <= 0 or least < 0 or least == most:
        return max(0, min(least, most))
    is_known = contents > 1
    errors = np.where(is_known, contents, 1) ** -0.5
    mean, spread = errors[is_known].mean(), errors[is_known].std()
    wanted = least + ((errors - mean + spread) / (2 * spread or 1) * (most - least)).astype(int)
    wanted = np.where(is_known, wanted, most)
    levels = wanted >= np.arange(least + 1, most + 1)[:, None]
    ends_of_runs = levels[:, :-2] & levels[:, 1:-1] & ~levels[:, 2:]
    return least + 1 + int(ends_of_runs.sum())


def _smoothed(contents: np.ndarray, times: int) -> np.ndarray:
    for _ in range(times):
        # ROOT keeps the result positive only if the input was; a pedestal spares it that.
        pedestal = 4 * np.abs(contents).max() if contents.min() < 0 else 0.0
        contents = smooth_353qh(contents + pedestal, 1) - pedestal
    return _single(contents)


def _spline(histogram: Histogram, method: int, x: np.ndarray) -> np.ndarray:
    centres, y = histogram.centres, histogram.contents
    if method == _LINEAR:
        return polyline(histogram, x)
    left = (centres.searchsorted(x, "right") - 1).clip(0)
    if len(y) < 3:
        return y[left]
    if method == _QUADRATIC:
        before, after = ((left + shift).clip(0, len(y) - 3) for shift in (-1, 0))
        return (_parabola(histogram, before, x) + _parabola(histogram, after, x)) / 2
    position = (x - centres[0]) / (centres[1] - centres[0])
    if method == _CUBIC:
        return spline(y, min(3, len(y) - 1), position)
    if method == _QUINTIC:
        return _natural_quintic(y, position)
    raise ValueError(f"InterpolMethod={method} is unknown")


def _parabola(histogram: Histogram, first: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Through three bins. In float32 and TMVA's order, as the rounding can reach per cents."""
    x = at.astype(np.float32)
    x1, x2, x3 = (histogram.centres.astype(np.float32)[first + i] for i in range(3))
    y1, y2, y3 = (histogram.contents.astype(np.float32)[first + i] for i in range(3))
    terms = (y1, x2, x3), (y2, x3, x1), (y3, x1, x2)
    square = sum(y * (p - q) for y, p, q in terms)
    linear = sum(y * (p * p - q * q) for y, p, q in terms)
    constant = sum(y * (p - q) * p * q for y, p, q in terms)
    volume = (x2 - x3) * (x3 - x1) * (x1 - x2)
    value = -square * x * x + linear * x - constant
    return np.divide(value, volume, out=np.zeros_like(x), where=volume != 0).astype(np.float64)


def _natural_quintic(y: np.ndarray, position: np.ndarray) -> np.ndarray:
    from scipy.interpolate import make_interp_spline  # slow to import, and seldom needed

    free_end = [(3, 0.0), (4, 0.0)]
    curve = make_interp_spline(np.arange(len(y)), y, k=5, bc_type=(free_end, free_end))
    last = len(y) - 1
    beyond = position - last
    parabola = y[-1] + beyond * curve(last, 1) + beyond**2 * curve(last, 2) / 2
    return np.where(beyond > 0, parabola, curve(position))


def _kernel_estimate(raw: Histogram, edges: np.ndarray, pdf: Element) -> np.ndarray:
    total, border = raw.contents.sum(), int(pdf.attrib["KDE_border"])
    mean = raw.contents @ raw.centres / total
    rms = np.sqrt(raw.contents @ (raw.centres - mean) ** 2 / total)
    widths = np.full(len(raw.contents), np.sqrt(2) * rms * (4 / 3 / total) ** 0.2)
    if int(pdf.attrib["KDE_iter"]) == _ADAPTIVE:
        pilot = _spread(raw, widths, raw.edges, border)
        pilot /= pilot @ np.diff(raw.edges)
        widths *= float(pdf.attrib["KDE_finefactor"]) / np.sqrt(np.where(pilot > 0, pilot, 1))
    return _spread(raw, widths, edges, border)


def _spread(raw: Histogram, widths: np.ndarray, edges: np.ndarray, border: int) -> np.ndarray:
    """Each bin but the last, as a Gaussian of σ = width/√2, over each new bin but the last."""
    n_bins, centres = len(raw.contents), raw.centres
    contents = np.zeros(len(edges) - 1)
    for source in np.flatnonzero(raw.contents[:-1]):
        means = [centres[source]]
        if border == _MIRROR and source + 1 < n_bins // 5:
            means.append(2 * edges[0] - centres[source])
        if border == _MIRROR and source + 1 > 4 * n_bins // 5:
            means.append(2 * edges[-1] - centres[source])
        for mean in means:
            below = erf((edges - mean) / widths[source])
            whole = below[-1] - below[0] if border == _RENORMALISE else 2
            contents += raw.contents[source] * np.diff(below) / whole
    contents[-1] = 0
    return contents
