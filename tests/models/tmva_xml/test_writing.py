import subprocess
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

import suite
from suite.errors import StoreError
from suite.models.tmva_xml import Variable, read_weights, write_weights
from tests.models.tmva_xml.files import SCRIPT, assert_responds
from tests.tmva.peer import python_with_root
from tests.toys import toy

VARIABLES = ["pt", "max(a, b)", "(x<1 && y>2)", Variable("Jet_pt[0]", "leading")]
FEW = {"n_estimators": 12}
LEAF_WISE = FEW | {"max_depth": None, "max_leaves": 9}
SHORT = {"max_epochs": 5}
MODELS = {
    "adaboost": ("binary", "bdt", FEW),
    "bagging": ("binary", "brt", FEW | {"leaves": "purity"}),
    "tmva_gradient": ("binary", "bdtg", FEW),
    "decorrelated_trees": ("binary", "bdt", FEW | {"transforms": ["normalise", "decorrelate"]}),
    "uneven_trees": ("binary", "gbdt", LEAF_WISE),
    "xgboost": ("binary", "xgboost", FEW),
    "lightgbm": ("binary", "lightgbm", LEAF_WISE),
    "sklearn": ("binary", "sklearn-hgb", FEW),
    "fisher": ("binary", "fisher", {"transforms": ["pca:signal"]}),
    "ld": ("binary", "ld", {}),
    "cuts": ("binary", "cuts", {}),
    "decorrelated_cuts": ("binary", "cuts", {"transforms": ["decorrelate"]}),
    "tanh": ("binary", "mlp", SHORT),
    "sigmoid": ("binary", "mlp-root", SHORT),
    "relu": ("binary", "mlp-deep", SHORT),
    "no_hidden_layer": ("binary", "mlp", SHORT | {"hidden_layers": []}),
    "multiclass_trees": ("multiclass", "gbdt", FEW),
    "multiclass_xgboost": ("multiclass", "xgboost", FEW),
    "multiclass_mlp": ("multiclass", "mlp", SHORT),
    "regression_trees": ("regression", "lightgbm", FEW | {"task": "regression"}),
    "regression_ld": ("regression", "ld", {"task": "regression"}),
    "regression_mlp": ("regression", "mlp", SHORT | {"task": "regression"}),
}


@cache
def training_events(task="binary"):
    sample = toy(events=800)
    X, y = sample.features.copy(), sample.target
    X[:, 1], X[:, 2] = np.exp(X[:, 1]), np.rint(X[:, 2])
    return X, {"binary": y, "multiclass": y + (X[:, 0] > 0), "regression": 90 + X[:, 0] * y}[task]


def on_thresholds(booking, X):
    """Each event with one variable on a cut, and on the float32 numbers at either side of it."""
    method = booking.method_
    if hasattr(method, "boxes_"):
        bounds = np.vstack([method.boxes_.lower, method.boxes_.upper])
        rows, variables = np.nonzero(np.isfinite(bounds))
        cuts = bounds[rows, variables]
    elif hasattr(method, "forest_") or hasattr(method, "forest"):
        forest = method.forest_ if hasattr(method, "forest_") else method.forest()
        variables, cuts = forest.feature[forest.left >= 0], forest.threshold[forest.left >= 0]
    else:
        return X
    events = np.tile(X, (3, 1, 1))
    chosen = np.resize(np.arange(len(cuts)), len(X))
    near = cuts[chosen].astype(np.float32)
    for copy, towards in zip(events, (near - 1, near, near + 1), strict=True):
        copy[np.arange(len(X)), variables[chosen]] = np.nextafter(near, towards)
    return events.reshape(-1, X.shape[1])


def export(name, folder):
    """The file, some events, and what TMVA::Reader should answer."""
    task, preset, options = MODELS[name]
    X, y = training_events(task)
    booking = suite.book(preset, n_jobs=1, **options).fit(X, y)
    write_weights(booking, VARIABLES, folder / f"{name}.xml", spectators=["mass"])
    events = on_thresholds(booking, X)
    score = booking.checked_score(events)
    if preset == "cuts":
        score = 1.0 * (score > booking.method_.threshold(0.5))
    elif booking.gives_log_odds:
        score = np.tanh(score) if task == "binary" else softmax(score, axis=1)
    return folder / f"{name}.xml", events, score


@pytest.mark.parametrize("name", MODELS)
def test_an_export_reads_back_to_the_same_scores_even_on_a_threshold(name, tmp_path):
    path, events, expected = export(name, tmp_path)
    file = read_weights(path, efficiency=0.5)
    assert_responds(file.booking.checked_score(events), expected)
    assert [v.label for v in file.variables] == ["pt", "max(a,b)", "(x<1&&y>2)", "leading"]


@pytest.fixture(scope="module")
def read_by_tmva(tmp_path_factory):
    python, folder = python_with_root(), tmp_path_factory.mktemp("exports")
    exports = {name: export(name, folder) for name in MODELS}
    for path, events, _ in exports.values():
        np.save(path.with_suffix(".events.npy"), events)
    subprocess.run([python, SCRIPT, "read"], cwd=folder, check=True)
    return exports


@pytest.mark.root
@pytest.mark.parametrize("name", MODELS)
def test_tmva_s_reader_gives_our_scores_even_on_a_threshold(name, read_by_tmva):
    path, _, expected = read_by_tmva[name]
    assert_responds(np.load(path.with_suffix(".responses.npy")), expected)


def test_exported_cuts_hold_our_box_at_every_whole_per_cent(tmp_path):
    booking = suite.book("cuts", n_jobs=1).fit(*training_events())
    write_weights(booking, VARIABLES, tmp_path / "cuts.xml")
    for efficiency in 0.01, 0.29, 0.57, 0.58, 0.9, 0.99:
        box = read_weights(tmp_path / "cuts.xml", efficiency).booking.method_
        assert box.selection() == booking.method_.selection(efficiency)


@pytest.mark.parametrize(
    ("preset", "options", "missing", "message"),
    [
        ("gbdt", FEW, True, "missing values"),
        ("fisher", {}, True, "missing values"),
        ("fisher", {"transforms": ["gaussianise"]}, False, "gaussianise"),
        ("fisher", {"categorical": [2]}, False, "text categories"),
        ("knn", {}, False, "knn is not among"),
    ],
)
def test_what_xml_cannot_express_is_refused(preset, options, missing, message, tmp_path):
    X, y = training_events()
    X = np.where(missing & (X > 2), np.nan, X)
    booking = suite.book(preset, n_jobs=1, **options).fit(X, y)
    with pytest.raises(StoreError, match=message):
        write_weights(booking, VARIABLES, tmp_path / "model.xml")
    assert not list(tmp_path.iterdir())


def test_a_wrong_name_or_number_of_variables_is_refused(tmp_path):
    booking = suite.book("fisher").fit(*training_events())
    with pytest.raises(StoreError, match=r"ends in \.xml"):
        write_weights(booking, VARIABLES, tmp_path / "model.weights")
    with pytest.raises(StoreError, match="Got 3 variables"):
        write_weights(booking, VARIABLES[:3], tmp_path / "model.xml")
