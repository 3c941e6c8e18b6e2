"""What one method answers for training and test events."""

import numpy as np
from matplotlib.axes import Axes

from suite.metrics.multiclass import probabilities
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.figures.axes import axes_or_new, class_colours, error_bars, title
from suite.reports.figures.histograms import choose_bins, draw_distributions
from suite.reports.palette import INK
from suite.reports.wording import p_value, with_error

_Part = tuple[np.ndarray, np.ndarray]


def response(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """Test responses filled, with training responses as points over them.

    For many classes, the response is the probability that an event gets for its own class.
    """
    ax, entry, sample = axes_or_new(ax), data.entry(method), data.sample
    found, names = entry.responses(), sample.class_names

    def by_class(rows: np.ndarray, score: np.ndarray) -> list[_Part]:
        target, weight = sample.target[rows], sample.weight[rows]
        if sample.task == "multiclass":
            score = probabilities(score)[np.arange(len(rows)), target]
        return [(score[target == number], weight[target == number]) for number in range(len(names))]

    test, train = by_class(found.test_rows, found.test), by_class(found.train_rows, found.train)
    pvalues = [(name, p) for name in names if (p := entry.ks(name)) is not None]
    labels = [f"KS p {p_value(p)}  {name}".replace("p 0", "p = 0") for name, p in pvalues]
    labels = labels if len(labels) == len(names) else list(names)
    _train_over_test(ax, entry, data, train, test, labels, class_colours(sample.task, len(names)))
    ax.set_xlabel("Response" if sample.task == "binary" else "Probability of the true class")
    return ax


def residuals(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """Prediction minus target: test events filled, training events as points."""
    ax, entry, sample = axes_or_new(ax), data.entry(method), data.sample
    found = entry.responses()
    train, test = (
        [(score - sample.target[rows], sample.weight[rows])]
        for rows, score in ((found.train_rows, found.train), (found.test_rows, found.test))
    )
    _train_over_test(ax, entry, data, train, test, ["test"], [entry.look.colour])
    ax.set_xlabel("Prediction − target")
    return ax


def _train_over_test(
    ax: Axes,
    entry: Entry,
    data: Comparison,
    train: list[_Part],
    test: list[_Part],
    names: list[str],
    colours: list[str],
) -> None:
    bins, gap = choose_bins(test), entry.gap
    trained = [bins.fill(*part) for part in train]
    remark = f"{data.measure_name} gap {with_error(gap, sign='+')}  training ●" if gap else ""
    peak = max(histogram.share.max() for histogram in trained)
    draw_distributions(ax, bins, [bins.fill(*part) for part in test], names, colours, remark, peak)
    for histogram, colour in zip(trained, colours, strict=True):
        seen = histogram.share > 0
        error_bars(ax, bins.centres[seen], histogram.share[seen], histogram.error[seen], colour)
    title(ax, entry.name)


def prediction(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """The density of test events in prediction against target."""
    ax, entry, sample = axes_or_new(ax), data.entry(method), data.sample
    found = entry.responses()
    target, weight = sample.target[found.test_rows], sample.weight[found.test_rows]
    bins = choose_bins([(target, weight)])
    ends = bins.edges[[0, -1]] if bins.levels is None else bins.levels[[0, -1]] + [-0.5, 0.5]
    edges = np.linspace(ends[0], ends[1], len(bins.edges))
    density = np.histogram2d(found.test, target, [edges, edges], weights=weight)[0]
    shade = np.sqrt(np.where(density > 0, density, np.nan))
    extent = (ends[0], ends[1], ends[0], ends[1])
    ax.imshow(
        shade, "Blues", vmin=0, origin="lower", extent=extent, aspect="auto", interpolation="none"
    )
    ax.plot(ends, ends, color=INK, linewidth=0.7)
    ax.locator_params(nbins=4)
    ax.set(xlabel="Target", ylabel="Prediction")
    title(ax, entry.name)
    return ax
