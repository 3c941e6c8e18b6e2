"""Every check, on the notebooks' own solutions and blanks, and on mistakes. No kernel starts."""

import ast
import contextlib
import io

import numpy as np
import pytest

import suite
from suite.classroom.checking import Checker
from suite.classroom.course import course, find_lesson
from suite.classroom.exercises import own_sample
from suite.classroom.notebooks import build_notebook

pytest.importorskip("jupytext")

LESSONS = pytest.mark.parametrize("lesson", course(), ids=lambda lesson: lesson.name)


def cached_load(dataset, seed, **parameters):
    return own_sample(dataset, seed, **parameters)


def answered(lesson, seed, solutions):
    """The namespace after the exercises' cells, and only those other statements that they need."""
    cells = [
        c.source for c in build_notebook(lesson, seed, solutions).cells if c.cell_type == "code"
    ]
    statements = [statement for cell in cells for statement in ast.parse(cell).body]
    needed, kept = {*lesson.exercises, "lesson"}, []
    for statement in reversed(statements):
        targets = getattr(statement, "targets", [])
        bound = {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if needed & (bound | {getattr(statement, "name", "")}) or is_import:
            kept.insert(0, statement)
            names = [n for n in ast.walk(statement) if isinstance(n, ast.Name)]
            local = {n.arg for n in ast.walk(statement) if isinstance(n, ast.arg)}
            local |= {n.id for n in names if isinstance(n.ctx, ast.Store)}
            needed = (needed - bound) | ({n.id for n in names} - local)
    namespace = {"__name__": "__main__"}
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()):
        patch.setitem(vars(suite), "load", cached_load)
        exec(compile(ast.Module(kept, []), lesson.name, "exec"), namespace)
    return namespace


def statuses(namespace):
    return [verdict.status for verdict in namespace["lesson"].check().verdicts.values()]


def verdict_on(lesson, name, answer, seed=0):
    (verdict,) = Checker(lesson, seed, {name: answer}).check(name).verdicts.values()
    return verdict


@LESSONS
@pytest.mark.parametrize("seed", [0, 20260117])
def test_the_worked_solutions_pass_and_the_blanks_do_not(lesson, seed):
    assert 2 <= len(lesson.exercises) <= 4
    assert statuses(answered(lesson, seed, solutions=True)) == ["right"] * len(lesson.exercises)
    assert statuses(answered(lesson, seed, solutions=False)) == ["blank"] * len(lesson.exercises)


@LESSONS
def test_each_known_mistake_fails_with_its_own_hint(lesson):
    for name, exercise in lesson.exercises.items():
        assert len(exercise.mistakes) >= 2
        for seed in (0, 20260117, *range(1, 4 if exercise.trial else 1)):
            for hint, mistake in exercise.mistakes.items():
                verdict = verdict_on(lesson.name, name, exercise.answer(mistake, seed), seed)
                assert verdict == ("wrong", hint), (name, seed)


def test_a_neighbours_number_is_wrong_for_other_data():
    exercise = find_lesson("roc").exercises["purity"]
    assert verdict_on("roc", "purity", exercise.solution(1), seed=1).status == "right"
    assert verdict_on("roc", "purity", exercise.solution(1), seed=2).status == "wrong"


def test_other_right_answers_pass():
    def cholesky(C):
        return np.linalg.inv(np.linalg.cholesky(C))

    def with_bessel(X, weight):
        return np.cov(X.T, aweights=weight)

    def own_draws(B, n, draws, rng):
        return np.std([B(np.random.default_rng(i).normal(size=n)) for i in range(draws)])

    assert verdict_on("correlations", "decorrelating_matrix", cholesky).status == "right"
    assert verdict_on("correlations", "covariance", with_bessel).status == "right"
    assert verdict_on("systematics", "jointly", own_draws).status == "right"


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (lambda x, weight, cut: None, "error", "Is a `return` missing?"),
        (lambda x, weight, cut: x > cut, "wrong", "600 numbers, where the check expects 3"),
        (lambda x, weight, cut: np.nan, "wrong", "NaN"),
        (lambda x, weight, cut: x[1000], "error", "IndexError"),
        (lambda x, weight, cut: 0.5, "wrong", "Sum the weights"),
        ("a half", "error", "not callable"),
    ],
)
def test_any_answer_gets_a_verdict_and_no_traceback(answer, status, words):
    verdict = verdict_on("roc", "efficiency", answer)
    assert verdict.status == status
    assert words in verdict.message


def test_feedback_shows_a_students_text_as_text():
    def answer(*_):
        raise ValueError("<img src=x>")

    feedback = Checker("roc", 0, {"efficiency": answer}).check("efficiency")
    assert not feedback
    assert "&lt;img" in feedback._repr_html_()
