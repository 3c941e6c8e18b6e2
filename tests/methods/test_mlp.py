import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, log_softmax, softmax
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

import suite
from suite.errors import DataError, StudyError
from suite.methods import backpropagation as bp
from suite.methods.mlp import MLP
from suite.methods.network import ACTIVATIONS, Network, activation_codes, workspace

PRESETS = ["mlp", "mlp-cf", "mlp-root", "mlp-deep"]
BEST_RING_AUC = 0.896  # four variables, variances 1 and 4


FUNCTIONS = {
    "linear": lambda x: x,
    "sigmoid": expit,
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "radial": lambda x: np.exp(-(x**2) / 2),
    "softmax": lambda x: softmax(x, axis=1),
}


def naive_outputs(network, X):
    for weight, bias, name in zip(
        network.weights, network.biases, network.activations, strict=True
    ):
        X = FUNCTIONS[name](X @ weight.T + bias)
    return X


def rings(n=4000, seed=0):
    y = np.arange(n) % 2
    return np.random.default_rng(seed).normal(size=(n, 4)) * (2 - y[:, None]), y


def ring_auc(model, distort=lambda X: X):
    (X, y), (test, truth) = rings(), rings(20_000, seed=1)
    return roc_auc_score(truth, model.fit(distort(X), y).decision_function(distort(test)))


def small_problem(activation, loss, n_outputs):
    rng = np.random.default_rng(0)
    sizes, names = np.array([3, 5, 4, n_outputs]), [activation, activation, "linear"]
    X, weight = rng.normal(size=(21, 3)), rng.uniform(0.1, 2, 21)
    targets = np.eye(3)[rng.integers(3, size=21), :n_outputs]
    unchanged = Network([np.eye(3)], [np.zeros(3)], ["linear"])

    def naive_loss(parameters):
        sums = naive_outputs(Network.unpack(parameters, sizes, names), X)
        losses = {
            bp.SQUARED_ERROR: (sums - targets) ** 2 / 2,
            bp.BINARY_ENTROPY: np.logaddexp(0, sums) - sums * targets,
            bp.SOFTMAX_ENTROPY: -targets * log_softmax(sums, axis=1),
        }
        return np.average(losses[loss].sum(axis=1), weights=weight)

    return (
        rng.normal(0, 0.7, sizes[1:] @ (sizes[:-1] + 1)).astype(np.float32),
        bp.Layout(sizes, activation_codes(names), loss),
        lambda size: (
            bp.make_batches(unchanged, X, targets, weight, np.arange(21), size),
            workspace(sizes, size, np.float32),
        ),
        naive_loss,
    )


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activations_equal_their_formulas(activation):
    x = np.append(np.linspace(-30, 30, 6001), [-1e30, 1e30])[:, None]
    network = Network([np.eye(1)] * 2, [np.zeros(1)] * 2, [activation, "linear"])
    np.testing.assert_allclose(network.apply(x), FUNCTIONS[activation](x), atol=1e-7)


@pytest.mark.parametrize("output", ["linear", "sigmoid", "softmax"])
def test_a_network_equals_its_naive_twin_for_many_events_and_for_one(output):
    rng = np.random.default_rng(0)
    sizes = np.array([6, 9, 20, 3])  # the middle layer is wide enough for BLAS
    network = Network.unpack(rng.normal(0, 0.5, 326), sizes, ["tanh", "relu", output])
    X = rng.normal(size=(500, 6))
    np.testing.assert_allclose(network.apply(X), naive_outputs(network, X), atol=1e-6)
    np.testing.assert_allclose(network.apply(X[7:8]), network.apply(X)[7:8], atol=1e-12)


def test_a_first_layer_whose_neurons_read_one_variable_each():
    rng = np.random.default_rng(0)
    first = np.eye(3)[[2, 0, 0, 1, 1]] * np.array([[-2], [1], [0.1], [0], [3]])
    weights, biases = [first, rng.normal(size=(2, 5))], [rng.normal(size=5), rng.normal(size=2)]
    network, X = Network(weights, biases, ["tanh", "linear"]), rng.normal(size=(500, 3))
    np.testing.assert_allclose(network.apply(X), naive_outputs(network, X), atol=1e-6)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("loss", "n_outputs"), [(bp.SQUARED_ERROR, 2), (bp.BINARY_ENTROPY, 1), (bp.SOFTMAX_ENTROPY, 3)]
)
def test_back_propagation_equals_the_numerical_gradient(activation, loss, n_outputs):
    parameters, layout, batched, naive_loss = small_problem(activation, loss, n_outputs)
    gradient = np.zeros(len(parameters))
    value = bp.mean_loss(parameters, layout, *batched(8), gradient)
    assert value == pytest.approx(naive_loss(parameters), rel=1e-5)
    expected = approx_fprime(parameters.astype(np.float64), naive_loss)
    np.testing.assert_allclose(gradient, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("adaptive", [True, False])
def test_descent_equals_the_textbook_steps(adaptive):
    parameters, layout, batched, naive_loss = small_problem("tanh", bp.BINARY_ENTROPY, 1)
    expected, mean, square = parameters.astype(np.float64), 0, 0
    for step in range(1, 6):
        gradient = approx_fprime(expected, naive_loss) + 0.1 * expected
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        adam = mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
        expected = expected - 0.01 * (adam if adaptive else mean)
    order, rates = np.zeros(5, np.int64), bp.step_sizes(0.01, 0, 5, adaptive)
    penalty, state = np.full_like(parameters, 0.1), np.zeros((4, len(parameters)), np.float32)
    bp.descend(parameters, layout, *batched(21), order, rates, penalty, adaptive, state)
    np.testing.assert_allclose(parameters, expected, atol=1e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_come_near_the_best_possible_auc(preset):
    assert ring_auc(suite.book(preset)) > BEST_RING_AUC - 0.015


@pytest.mark.parametrize(
    "options",
    [{"solver": "sgd"}, {"activation": "radial"}, {"loss": "squared-error"}, {"batch_size": 1}],
    ids=str,
)
def test_other_options_learn_too(options):
    assert ring_auc(MLP(**options)) > BEST_RING_AUC - 0.02


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "relu"])
@pytest.mark.parametrize(
    "distort",
    [
        lambda X: X * [1e-3, 1e6, 1, 1e-20] + [0, 0, 1e9, 0],
        lambda X: np.sinh(2 * X),
        lambda X: np.where(np.arange(len(X))[:, None] % 501 == 0, 1e12, X),
        lambda X: np.column_stack([X, X[:, 0] + X[:, 1], np.full(len(X), 0.1), X[:, 2] > 0]),
    ],
    ids=["scales", "long tails", "outliers", "dependent, constant and discrete"],
)
def test_awkward_variables_need_no_transform(distort, activation):
    assert ring_auc(MLP(activation=activation), distort) > BEST_RING_AUC - 0.02


def test_mev_and_gev_give_one_roc():
    assert ring_auc(MLP(), lambda X: 1000 * X) == pytest.approx(ring_auc(MLP()), abs=1e-5)


def test_many_narrow_variables():
    y = np.arange(12_000) % 2
    X = 0.001 * (np.random.default_rng(0).normal(size=(len(y), 25)) + 0.4 * y[:, None])
    score = MLP().fit(X[:4000], y[:4000]).decision_function(X[4000:])
    assert roc_auc_score(y[4000:], score) > norm.cdf(2 / np.sqrt(2)) - 0.015


@pytest.mark.parametrize("loss", ["cross-entropy", "squared-error"])
def test_the_score_is_the_signal_share_of_the_weight(loss):
    y = np.arange(20_000) % 2
    X = np.random.default_rng(0).normal(size=(len(y), 1)) + y[:, None]
    model, x = MLP(loss=loss).fit(X, y, 1 + 2 * y), np.linspace(-1, 2, 7)
    expected = expit(x - 0.5 + np.log(3))
    np.testing.assert_allclose(model.decision_function(x[:, None]), expected, atol=0.03)


def test_several_classes_get_their_probabilities():
    centres, y = np.array([[0, 0], [2, 0], [0, 2]]), np.arange(9000) % 3
    X = np.random.default_rng(0).normal(size=(len(y), 2)) + centres[y]
    expected = softmax(-((X[:, None] - centres) ** 2).sum(axis=2) / 2, axis=1)
    assert np.abs(MLP().fit(X, y).decision_function(X) - expected).mean() < 0.015


@pytest.mark.parametrize("solver", ["adam", "bfgs"])
def test_regression_gives_the_target_in_its_own_units(solver):
    X = np.random.default_rng(0).uniform(-2, 2, (3000, 2))
    y = 1e6 + 50 * (np.sin(X[:, 0]) + X[:, 1] ** 2)
    model = MLP(task="regression", solver=solver).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.995


def test_early_stopping_and_the_penalty_each_curb_overtraining():
    (X, y), (test, truth) = rings(400), rings(10_000, seed=1)

    def auc(**options):
        model = MLP(hidden_layers=[40], max_epochs=300, **options).fit(X, y)
        return roc_auc_score(truth, model.decision_function(test))

    unchecked = auc(l2=0.0, validation_fraction=0.0)
    assert auc(l2=0.0) > unchecked + 0.02
    assert auc(l2=1.0, validation_fraction=0.0) > unchecked + 0.02


@pytest.mark.parametrize("solver", ["adam", "bfgs"])
def test_the_learning_curve_rises_to_the_final_score(solver):
    X, y = rings()
    model = MLP(solver=solver).fit(X, y)
    epochs, scores = zip(*model.staged_score(X, 5), strict=True)
    assert len(epochs) == 5 and (np.diff(epochs) > 0).all()
    assert np.array_equal(scores[-1], model.decision_function(X))
    assert roc_auc_score(y, scores[0]) < roc_auc_score(y, scores[-1])


@pytest.mark.parametrize(
    ("layers", "sizes"),
    [("N+1, N", [5, 4]), ([8, "n - 1"], [8, 3]), (7, [7]), ("N-9", [1]), ("", []), ([], [])],
)
def test_hidden_layers(layers, sizes):
    network = MLP(hidden_layers=layers, max_epochs=1).fit(*rings(100)).network_
    assert [len(bias) for bias in network.biases] == [*sizes, 1]


@pytest.mark.parametrize("layers", ["N*2", "10 5", "4,,4", [0], -3, "99999,99999"])
def test_bad_hidden_layers_are_explained(layers):
    with pytest.raises((StudyError, DataError), match="hidden_layers"):
        MLP(hidden_layers=layers).fit(*rings(100))


def test_divergence_is_an_error():
    model = MLP(solver="sgd", activation="linear", loss="squared-error", learning_rate=100.0)
    with pytest.raises(DataError, match="learning_rate"):
        model.fit(*rings())


def test_one_seed_gives_one_model_on_any_threads():
    X, y = rings(8000)

    def score(threads, seed=0):
        with threadpool_limits(threads):
            model = MLP(hidden_layers=[128, 128], max_epochs=1, n_jobs=threads, random_state=seed)
            return model.fit(X, y).decision_function(X)

    assert np.array_equal(score(1), score(2))
    assert not np.array_equal(score(1), score(1, seed=1))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_scikit_learn_conventions(task):
    off_zero = "the score is on TMVA's scale, where signal starts at 0.5 and not at 0"
    check_estimator(
        MLP(task=task, max_epochs=30),
        on_skip=None,
        expected_failed_checks={
            "check_classifiers_train": off_zero,
            "check_classifiers_classes": off_zero,
            "check_sample_weight_equivalence_on_dense_data": "repeated rows form other batches",
        },
    )


def concentric_rings(n, seed):
    """Signal on the first and third: no linear function of the variables tells anything."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    radius = rng.normal(np.where(y, rng.choice([1, 3], n), 2), 0.2)
    angle = rng.uniform(0, 2 * np.pi, n)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]), y


@pytest.mark.parametrize(("preset", "least"), [("mlp", 0.95), ("mlp-root", 0.95), ("mlp-cf", 0.6)])
def test_no_seed_is_left_on_the_starting_plateau(preset, least):
    train, (test, truth) = concentric_rings(1000, 0), concentric_rings(5000, 1)
    for seed in range(4):
        model = suite.book(preset, random_state=seed).fit(*train)
        assert roc_auc_score(truth, model.decision_function(test)) > least
