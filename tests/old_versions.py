"""What the tests use of scikit-learn that its oldest supported release lacks. There, a test skips as it gets to it."""

import pytest


def FrozenEstimator(estimator):
    return pytest.importorskip("sklearn.frozen", reason="it came with scikit-learn 1.6").FrozenEstimator(estimator)
