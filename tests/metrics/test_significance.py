import numpy as np
import pytest
from scipy.special import ndtr

from suite.metrics.inputs import UndefinedError
from suite.metrics.significance import FIGURES, Counting, significance
from suite.sample import Sample
from suite.split import Role, SplitRule, yield_weights

pytestmark = pytest.mark.filterwarnings("error")


def toy(rng, n=4000, signal=30, background=1000):
    """Log-normal weights, and a Poisson number of events as the errors assume."""
    y = rng.random(rng.poisson(n)) < 0.5
    weight = rng.lognormal(-0.125, 0.5, len(y)) * np.where(y, signal, background) / (n / 2)
    return y, rng.normal(1.5 * y), weight


@pytest.mark.parametrize(
    ("yields", "expected"),
    [
        ((10, 100, 10), (1, 0.70711, 0.98399, 0.69020)),
        ((50, 100, 20), (5, 2.23607, 4.65183, 1.96831)),
        ((10, 5, 1), (4.47214, 4.08248, 3.59977, 3.15338)),
        ((5, 0.5, 0.25), (7.07107, 6.66667, 4.04683, 3.48995)),
    ],
)
def test_figures_have_their_known_values(yields, expected):
    assert [significance(figure, *yields) for figure in FIGURES] == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("figure", FIGURES)
def test_no_figure_is_defined_without_background(figure):
    assert np.isnan(significance(figure, 5, [0, -1], 2)).all()


def test_the_scan_equals_counting_at_each_threshold():
    rng = np.random.default_rng(0)
    y, score, weight = toy(rng, 300)
    score, weight = score.round(1), weight * rng.choice([1, -0.3, 0], len(y), p=[0.8, 0.1, 0.1])
    scan = Counting(y, weight, relative_sigma=0.1).scan(score)
    np.testing.assert_array_equal(scan.threshold, np.unique(score[weight != 0])[::-1])
    for index, threshold in enumerate(scan.threshold):
        signal, background = (weight[(score >= threshold) & mask] for mask in (y, ~y))
        assert scan.signal[index] == pytest.approx(signal.sum())
        assert scan.background[index] == pytest.approx(background.sum())
        variance = (background**2).sum() + (0.1 * background.sum()) ** 2
        assert scan.sigma[index] ** 2 == pytest.approx(variance)


def test_yields_scale_for_the_split_and_a_lone_event_makes_no_working_point():
    n = 2000
    y = np.arange(n, dtype=np.int32) % 2
    weight = np.where(y, 10, 100) / (n / 2)
    sample = Sample(np.zeros((n, 1)), ("x",), y, weight, np.arange(n), y, ("b", "s"))
    rows = np.flatnonzero(SplitRule(train=0.5, validation=0, test=0.5).roles(sample) == Role.TEST)
    counting = Counting(y[rows], yield_weights(sample, rows))
    everything = counting.quote(np.ones(len(rows)))
    assert everything.significance["asimov"].value == pytest.approx(0.984, abs=5e-4)

    score = np.random.default_rng(0).random(len(rows))
    score[y[rows].argmax()] = 2
    chosen = counting.quote(score >= counting.scan(score).working_point())
    assert chosen.effective_background >= 25
    assert chosen.significance["asimov"].value < 1.1
    with pytest.raises(UndefinedError, match="no selected background"):
        counting.quote(score >= 2)


def test_the_floor_counts_effective_events_not_rows():
    y = np.r_[np.ones(100), np.zeros(100)]
    weight = np.r_[np.ones(199), 50]
    with pytest.raises(UndefinedError, match="from at least 25 effective"):
        Counting(y, weight).scan(np.r_[np.full(100, 2), np.zeros(99), 1]).working_point()
    assert Counting(y).scan(-np.arange(200)).working_point() == -124


def test_the_working_point_is_where_the_true_significance_peaks():
    y, score, weight = toy(np.random.default_rng(1), 400_000)
    grid = np.linspace(0, 4, 401)
    best = grid[(ndtr(1.5 - grid) / np.sqrt(ndtr(-grid))).argmax()]
    assert Counting(y, weight).scan(score).working_point("simple") == pytest.approx(best, abs=0.2)


@pytest.mark.parametrize("figure", ["simple", "asimov_with_sigma"])
def test_errors_match_the_spread_over_toys(figure):
    rng = np.random.default_rng(2)
    figures, gains = [], []
    for _ in range(300):
        y, score, weight = toy(rng)
        counting = Counting(y, weight, relative_sigma=0.05)
        tight, loose = counting.quote(score > 1.4), counting.quote(score > 1.2)
        figures.append(tight.significance[figure])
        gains.append(tight.gain_over(loose, figure))
    for estimates in (figures, gains):
        spread = np.std([estimate.value for estimate in estimates])
        assert np.mean([estimate.error for estimate in estimates]) == pytest.approx(
            spread, rel=0.12
        )


def test_a_selection_gains_exactly_nothing_over_itself():
    y, score, weight = toy(np.random.default_rng(3))
    quote = Counting(y, weight).quote(score > 1)
    gain = quote.gain_over(quote)
    assert (gain.value, gain.error) == (1, 0)


def test_copies_of_an_event_do_not_shrink_the_errors():
    y, score, weight = toy(np.random.default_rng(4))
    rows = np.repeat(np.arange(len(y)), 4)
    once, copied = Counting(y, weight), Counting(y[rows], weight[rows] / 4, event_id=rows)
    for figure, estimate in once.quote(score > 1).significance.items():
        other = copied.quote(score[rows] > 1).significance[figure]
        assert (other.value, other.error) == pytest.approx((estimate.value, estimate.error))


def test_a_heavy_process_without_survivors_is_flagged():
    process = np.repeat([0, 1, 2, 3], 100)
    weight = np.array([0.1, 0.2, 50, 0.001])[process]
    counting = Counting(process == 0, weight, process, ("h", "ww", "heavy", "light"))
    yields = {p.name: p for p in counting.quote(process < 2).processes}
    assert (yields["ww"].value, yields["ww"].error) == pytest.approx((20, 2))
    assert [name for name, p in yields.items() if p.is_unmeasured] == ["heavy"]
