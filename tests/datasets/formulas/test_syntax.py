import random

import awkward as ak
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from suite.datasets.formulas import Formula, FormulaError, Vocabulary
from suite.datasets.formulas.functions import FUNCTIONS, LIST_FUNCTIONS
from suite.datasets.formulas.syntax import MOST_CHARACTERS, MOST_LEVELS

EVENTS = {
    "x": np.array([1.5, -2, np.nan]),
    "n": np.array([3, 0, -1]),
    "flag": np.array([True, False, True]),
    "big": np.array([2**64 - 1, 0, 5], np.uint64),
    "v": ak.Array([[1.0, 2], [], [3]]),
    "vv": ak.Array([[[1], []], [], [[2, 3]]]),
    "word": ["a", "b", None],
}


def gives_a_result_or_a_position(text):
    try:
        values = Formula.parse(text, EVENTS).evaluate(EVENTS)
    except FormulaError as error:
        assert 0 <= error.position <= len(text)
        assert f"position {error.position + 1}" in str(error)
        return False
    assert len(values) == 3
    return True


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("xnv01.e+-*/^%!<>=&|?:()[]$,`'\"@ "))
def test_any_string_gives_a_result_or_a_position(text):
    gives_a_result_or_a_position(text)


def random_formula(rng, depth):
    def inner():
        return random_formula(rng, depth - 1)

    atoms = [
        *EVENTS,
        "0",
        "2",
        "-1",
        "0.5",
        "1e400",
        "1e19",
        "0xFFFFFFFFFFFFFFFF",
        '"a"',
        "Entry$",
        "Iteration$",
        "v[]",
    ]
    if depth == 0:
        return rng.choice(atoms)
    name = rng.choice([*LIST_FUNCTIONS] if rng.random() < 0.5 else [*FUNCTIONS])
    count = LIST_FUNCTIONS.get(name) or FUNCTIONS[name].most
    operators = "+ - * / % ^ & | << >> < >= == != && ||"
    forms = [
        lambda: rng.choice(atoms),
        lambda: f"({inner()}) {rng.choice(operators.split())} ({inner()})",
        lambda: f"{rng.choice('-!~')}({inner()})",
        lambda: f"({inner()} ? {inner()} : {inner()})",
        lambda: f"{rng.choice(['v', 'v', 'vv[0]', 'x'])}[{inner()}]",
        lambda: f"{name}({', '.join(inner() for _ in range(count))})",
    ]
    return rng.choice(forms)()


def test_random_formulas_and_their_corruptions_give_a_result_or_a_position():
    rng, results = random.Random(0), 0
    for _ in range(1500):
        text = random_formula(rng, rng.randint(1, 3))
        results += gives_a_result_or_a_position(text)
        place = rng.randrange(len(text))
        gives_a_result_or_a_position(
            text[:place] + rng.choice(["", *"()[],:$"]) + text[place + 1 :]
        )
    assert results > 300


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1<x<2", "Write 1 < x && x < 2"),
        ("x = 2", "position 3.*Write =="),
        ("x > 1 and n", "position 7.*Write &&"),
        ("sqrt(x", "position 7.*Close the bracket"),
        ("TMath::abs(x)", "Did you mean 'TMath::Abs'"),
        ("pow(x)", "takes 2 arguments, not 1"),
        ("2 * flog", "position 5.*Did you mean 'flag'"),
        ("x[0]", "not a list"),
        ("", "ends too soon"),
    ],
)
def test_a_fault_is_placed_and_explained(text, message):
    with pytest.raises(FormulaError, match=message):
        Formula.parse(text, EVENTS).evaluate(EVENTS)


@pytest.mark.parametrize("template", ["x.tofile('{}')", "(x+0).tofile('{}')", "open('{}', 'w')"])
def test_a_formula_cannot_run_code(tmp_path, template):
    assert not gives_a_result_or_a_position(template.format(tmp_path / "written"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "wrap", ["({})", "-{}", "abs({})", "n ? 1 : {}", "v[{}]", "Sum$({})", "Alt$({}, 0)"]
)
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(wrap):
    def nested(levels):
        before, after = wrap.split("{}")
        return before * levels + "n" + after * levels

    assert gives_a_result_or_a_position(nested(MOST_LEVELS // 2 if "[" in wrap else MOST_LEVELS))
    with pytest.raises(FormulaError, match="levels deep"):
        Formula.parse(nested(1500))


def test_a_long_sum_is_not_nesting_but_length_has_a_limit():
    assert Formula.parse("+".join("n" * 2000)).evaluate(EVENTS)[0] == 6000
    with pytest.raises(FormulaError, match="longer than"):
        Formula.parse("n" + " " * MOST_CHARACTERS)


@pytest.mark.parametrize(
    "name", ["jet1_b-tag", "lep pt", "Jet.PT", "m [GeV]", "max(a,b)", "pi", "Δφ"]
)
def test_any_column_name_can_be_used(name):
    events = {name: np.array([1.0, 2]), "tag": np.array([5, 5])}
    for text in (f"2*{name} - tag", f"2*`{name}` - tag"):
        assert_array_equal(Formula.parse(text, events).evaluate(events), [-3, -1])
    assert Formula.parse(name, events).column == name


def test_a_defined_name_can_be_used_by_other_formulas():
    vocabulary = Vocabulary(EVENTS, ["m := n + 1", "k := 2 * m", "n := n * 100"])
    formula = vocabulary.parse("r := (k) - m * n")
    assert (formula.name, formula.columns) == ("r", ("n",))
    assert_array_equal(formula.evaluate(EVENTS), [-4, 2, 0])
