import json
import math

import awkward as ak
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import suite
from suite.datasets.formulas import Formula, FormulaError

EVENTS = {
    "x": np.array([2, -7.5, 0]),
    "y": np.array([3.0, 0, -2]),
    "n": np.array([1, 0, -3], np.int32),
    "f": np.full(3, 0.1, np.float32),
    "a": ak.Array([[50.0, 30], [], [-80]]),
    "b": ak.Array([[1.0, 2, 3], [4], []]),
    "vv": ak.Array([[[1.0, 2], [3]], [], [[], [5]]]),
}
_ = math.nan
# What TTreeFormula of ROOT 6.38.04 gives for EVENTS.
FROM_ROOT = {
    "-x^2": [-4, -56.25, 0],
    "2^3^2": [64, 64, 64],
    "2^-1": [0.5, 0.5, 0.5],
    "x*y^2": [18, 0, 0],
    "x%2": [0, -1, 0],
    "7.9%2.9": [1, 1, 1],
    "1+7%4": [4, 4, 4],
    "TMath::Sqrt(x)": [1.41421, _, 0],
    "!x+1": [1, 1, 2],
    "!n>0": [0, 1, 0],
    "n&3==1": [0, 0, 0],
    "x>1==1": [1, 0, 0],
    "x--y": [5, -7.5, -2],
    "x>0?1:y>0?2:3": [1, 3, 3],
    "x<0||a[0]>1": [1, _, 0],
    "x<0?1:a[0]": [50, _, -80],
    "x>0&&a[1]>0": [1, _, _],
    "!(a[1]>0)": [0, _, _],
    "a[n]": [30, _, _],
    "b[n+1]": [3, _, _],
    "Sum$(a*b)": [110, 0, 0],
    "Length$(a*b)": [2, 0, 0],
    "Length$(x)": [1, 1, 1],
    "Length$(a[1])": [1, 0, 0],
    "Sum$(a)+a[1]": [110, _, _],
    "Sum$(a*b[0])": [80, 0, 0],
    "Sum$(a-Max$(a))": [-20, 0, 0],
    "Sum$(Alt$(a,7)*b)": [131, 28, 0],
    "Sum$(a>0?a:0)": [80, 0, 0],
    "MinIf$(a,a>40)": [50, 0, 0],
    "MaxIf$(a,b>1)": [30, 0, 0],
    "Max$(b)-Min$(a)": [-27, 4, 80],
    "Max$(a)": [50, 0, -80],
    "Sum$(Iteration$*b)": [8, 0, 0],
    "Sum$(a[])": [80, 0, -80],
    "@a.size()": [2, 0, 1],
    "vv[0][1]": [2, _, _],
    "vv[1][0]": [3, _, 5],
    "Length$(vv)": [3, 0, 1],
    "Sum$(vv[0])": [3, 0, 0],
    "Sum$(vv[][0])": [4, 0, 5],
    "f==0.1": [0, 0, 0],
    "f>0.1": [1, 1, 1],
    "int(x)": [2, -7, 0],
    "sign(x)": [1, -1, 1],
    "fmod(x,2)": [0, -1.5, 0],
    "round(x)": [2, -8, 0],
    "TMath::Nint(x)": [2, -8, 0],
    "TMath::Sign(y,x)": [3, 0, 2],
    "TMath::Gaus(x,0,1)": [0.13534, 0, 1],
    "TMath::Erf(x)": [0.99532, -1, 0],
    "TMath::Range(0,1,x)": [1, 0, 0],
    "TMath::Even(n)": [0, 1, 0],
    "TVector2::Phi_mpi_pi(x)": [2, -1.21681, 0],
    "0x10+010+pi": [29.14159] * 3,
}


def evaluate(text, events=EVENTS, **keys):
    return Formula.parse(text, events).evaluate(events, **keys)


@pytest.mark.parametrize("text", FROM_ROOT)
def test_corner_cases_equal_root(text):
    assert_allclose(evaluate(text), FROM_ROOT[text], atol=1e-5)


def test_formulas_on_nanoaod_equal_root(reference_data):
    path = reference_data / "ntuples" / "cms_nanoaod_ttbar.root"
    expected = json.loads(path.with_suffix(".formulas.json").read_text())
    table = suite.read(f"{path}:Events", list(expected))
    assert len(expected) == 32
    for text, values in expected.items():
        assert_allclose(table[text], np.array(values, float), rtol=1e-7, err_msg=text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x/y", [2 / 3, _, 0]),
        ("x%y", [2, _, 0]),
        ("log(x)", [math.log(2), _, _]),
        ("log(x) != 5", [1, _, _]),
        ("x > 0 ? log(x) : -10", [math.log(2), -10, -10]),
        ("x > 0 && log(x) > 0", [1, 0, 0]),
        ("y == 0 || x/y > 1", [0, 1, 0]),
        ("Alt$(log(x), 5)", [math.log(2), 5, 5]),
        ("Alt$(a[1], b[0])", [30, 4, _]),
        ("isnan(log(x))", [0, 1, 1]),
        ("7%4*2 + (1<<2+1)", [14, 14, 14]),
    ],
)
def test_an_undefined_result_has_no_value_unless_guarded(text, expected):
    assert_allclose(evaluate(text), expected)


def test_an_event_without_a_value_fails_a_cut_and_its_negation():
    assert_array_equal(Formula.parse("a[1] > 0").passes(EVENTS), [True, False, False])
    assert not Formula.parse("!(a[1] > 0)").passes(EVENTS).any()


def test_integers_are_exact_in_64_bits_and_never_wrap():
    events = {
        "run": np.array([300_000], np.uint32),
        "event": np.array([2**53 + 1]),
        "huge": np.array([2**64 - 1], np.uint64),
        "small": np.array([200], np.uint8),
    }
    assert evaluate("run * 1e10 + event", events)[0] == 3 * 10**15 + 2**53 + 1
    assert evaluate("event == 9007199254740992", events)[0] == 0
    assert evaluate("huge % 10", events)[0] == 5
    assert evaluate("small + small - 401", events)[0] == -1
    assert evaluate("event * event", events)[0] == pytest.approx(2.0**106)


def test_sentinels_are_missing_except_in_a_comparison_with_a_constant():
    events, sentinels = {"m": np.array([-999.9, 2000], np.float32)}, {"m": [-999.9]}
    assert_allclose(evaluate("m / 1000", events, sentinels=sentinels), [_, 2])
    assert_array_equal(evaluate("m > -1", events, sentinels=sentinels), [0, 1])


def test_text_is_compared_with_text():
    events = pd.DataFrame({"channel": ["ee", "mumu", None]})
    assert_allclose(evaluate('channel != "ee"', events), [0, 1, _])
    with pytest.raises(FormulaError, match="channel is text"):
        evaluate("channel + 1", events)


def test_a_bare_list_is_refused_with_a_suggestion():
    with pytest.raises(FormulaError, match=r"position 3.*a\[0\].*Sum\$\(a\)"):
        evaluate("2*a")
