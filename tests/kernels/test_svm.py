import numpy as np
import pytest

from khichdi_kernels.svm import BIAS_FEATURE, Matrix, column_totals, count_by_sign, fit_svms


@pytest.mark.parametrize("weights", [np.ones(60), np.linspace(0.1, 3, 60)])
def test_each_lane_equals_scikit_learns_svm(weights):
    svm, sparse = pytest.importorskip("sklearn.svm"), pytest.importorskip("scipy.sparse")
    random = np.random.default_rng(0)
    dense = (random.random((60, 20)) * (random.random((60, 20)) < 0.3)).astype(np.float32)
    dense[0] = 0
    signs, emphasis = random.integers(-1, 2, (60, 3)), random.uniform(0.2, 3, (20, 3))
    fitted = fit_svms(
        Matrix.of_csr(sparse.csr_array(dense)), signs, emphasis, cost=0.5, epochs=100, seed=0, row_weights=weights
    )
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
    fitted = fit_svms(
        Matrix.of_csr(sparse.csr_array(dense)), signs, np.ones((9, 1)), cost=0.5, epochs=200, seed=0, wanted=wanted
    )
    inputs, kept = np.column_stack([dense, np.full(40, BIAS_FEATURE)]), signs[:, 0] != 0
    exact = np.linalg.solve(inputs[kept].T @ inputs[kept] + np.eye(10), inputs[kept].T @ wanted[kept])
    np.testing.assert_allclose(fitted.scores, inputs @ exact, atol=1e-3)


def test_rows_are_counted_by_sign():
    from scipy import sparse

    random = np.random.default_rng(0)
    has, signs, weights = random.random((40, 9)) < 0.3, random.integers(-1, 2, (40, 5)), random.uniform(0.5, 2, 40)
    counts = count_by_sign(Matrix.of_csr(sparse.csr_array(has * np.float32(0.3))), signs, weights)
    np.testing.assert_allclose(counts, np.stack([has.T * weights @ (signs == each) for each in (1, -1)], 1), rtol=1e-5)


def test_factors_train_as_their_product_does():
    from scipy import sparse

    def ones(row_sizes, width):
        """Some entries repeat."""
        columns = random.integers(width, size=row_sizes.sum(), dtype=np.int32)
        offsets = np.append(0, row_sizes.cumsum()).astype(np.int32)
        return sparse.csr_array((np.ones(len(columns), np.int8), columns, offsets), (len(row_sizes), width))

    random = np.random.default_rng(0)
    row_sizes = np.concatenate([random.integers(0, 9, 300), [900], np.zeros(5000, int)])  # each overfills a block
    left, right = ones(row_sizes, 50), ones(random.integers(0, 20, 50), 80)
    row_scales, feature_scales = 0.1 / (1 + row_sizes), random.uniform(0.5, 2, 80)
    factored = Matrix.of_counts(left, right, row_scales=row_scales, feature_scales=feature_scales)
    dense = (row_scales[:, None] * (left @ right.toarray().astype(float)) * feature_scales).astype(np.float32)
    signs, emphasis = random.integers(-1, 2, (len(dense), 3)), random.uniform(0.2, 3, (80, 3))

    rows_with, squares = column_totals(factored)
    assert rows_with.tolist() == (dense > 0).sum(0).tolist()
    np.testing.assert_allclose(squares, (dense**2).sum(0), rtol=1e-4)
    product = Matrix.of_csr(sparse.csr_array(dense))
    np.testing.assert_array_equal(count_by_sign(factored, signs), count_by_sign(product, signs))
    ours, wanted = (fit_svms(values, signs, emphasis, cost=0.5, epochs=3, seed=0) for values in (factored, product))
    for found, expected in zip(ours, wanted, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)
