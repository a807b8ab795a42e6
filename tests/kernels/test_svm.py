import numpy as np
import pytest

from khichdi_kernels.svm import BIAS_FEATURE, count_by_sign, fit_svms


@pytest.mark.parametrize("weights", [np.ones(60), np.linspace(0.1, 3, 60)])
def test_each_lane_equals_scikit_learns_svm(weights):
    svm, sparse = pytest.importorskip("sklearn.svm"), pytest.importorskip("scipy.sparse")
    random = np.random.default_rng(0)
    dense = (random.random((60, 20)) * (random.random((60, 20)) < 0.3)).astype(np.float32)
    dense[0] = 0
    signs, emphasis = random.integers(-1, 2, (60, 3)), random.uniform(0.2, 3, (20, 3))
    fitted = fit_svms(sparse.csr_array(dense), signs, emphasis, cost=0.5, epochs=100, seed=0, row_weights=weights)
    for lane, (rows, scales) in enumerate(zip(signs.T != 0, np.sqrt(emphasis.T), strict=True)):
        peer = svm.LinearSVC(C=0.5, intercept_scaling=BIAS_FEATURE, tol=1e-8).fit(
            dense[rows] * scales, signs[rows, lane], weights[rows]
        )
        np.testing.assert_allclose(fitted.weights[:, lane], peer.coef_[0] * scales, atol=1e-3)
        np.testing.assert_allclose(fitted.scores[:, lane], peer.decision_function(dense * scales), atol=1e-3)


def test_with_wanted_scores_it_is_ridge_regression():
    sparse, random = pytest.importorskip("scipy.sparse"), np.random.default_rng(0)
    dense, wanted = random.random((40, 9), np.float32), random.normal(size=(40, 1))
    signs = random.integers(-1, 2, (40, 1))
    fitted = fit_svms(sparse.csr_array(dense), signs, np.ones((9, 1)), cost=0.5, epochs=200, seed=0, wanted=wanted)
    inputs, kept = np.column_stack([dense, np.full(40, BIAS_FEATURE)]), signs[:, 0] != 0
    exact = np.linalg.solve(inputs[kept].T @ inputs[kept] + np.eye(10), inputs[kept].T @ wanted[kept])
    np.testing.assert_allclose(fitted.scores, inputs @ exact, atol=1e-3)


def test_rows_are_counted_by_sign():
    from scipy import sparse

    random = np.random.default_rng(0)
    has, signs, weights = random.random((40, 9)) < 0.3, random.integers(-1, 2, (40, 5)), random.uniform(0.5, 2, 40)
    counts = count_by_sign(sparse.csr_array(has * np.float32(0.3)), signs, weights)
    np.testing.assert_allclose(counts, np.stack([has.T * weights @ (signs == each) for each in (1, -1)], 1), rtol=1e-5)
