"""Small generated samples for tests."""

from suite.datasets.generators import open_generator


def toy(generator="gaussians", **parameters):
    return open_generator({"generator": generator, **parameters}).load().sample


def halves(generator="gaussians", **parameters):
    """(X, y) to train on, and (X, y) to test on."""
    sample = toy(generator, **parameters)
    X, y = sample.features.astype(float), sample.target
    return (X[::2], y[::2]), (X[1::2], y[1::2])
