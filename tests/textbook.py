"""The rules as a textbook writes them, with none of the package's code."""

import numpy as np
from scipy import linalg, special


def scatters(x, y):
    deviations = [x[y == k] - x[y == k].mean(axis=0) for k in np.unique(y)]
    within = sum(d.T @ d for d in deviations)
    centred = x - x.mean(axis=0)
    return within, centred.T @ centred


def wilks(x, y, variables):
    within, total = scatters(x[:, list(variables)], y)
    return np.linalg.det(within) / np.linalg.det(total)


def evidence(x, y, new, method, covariance=None, pooling=0.0, shrinkage=0.0, functions=None):
    """(len(new), g): minus half the squared distance, and the determinant term of `quadratic`."""
    groups = [x[y == k] for k in np.unique(y)]
    within, total = scatters(x, y)
    pooled = within / (len(x) - len(groups))
    own = [np.atleast_2d(np.cov(rows.T)) if len(rows) > 1 else pooled for rows in groups]
    kind = covariance or ("separate" if method in ("quadratic", "distance") else "pooled")
    matrices = {
        "pooled": [pooled] * len(groups),
        "average": [np.mean(own, axis=0)] * len(groups),
        "identity": [np.eye(x.shape[1])] * len(groups),
        "separate": [(1 - pooling) * matrix + pooling * pooled for matrix in own],
    }[kind]
    matrices = [(1 - shrinkage) * s + shrinkage * np.diag(np.diag(s)) for s in matrices]
    columns = []
    for rows, matrix in zip(groups, matrices, strict=True):
        d = new - rows.mean(axis=0)
        if method == "fisher":
            vectors = linalg.eigh(total - within, matrix)[1][:, ::-1]
            d2 = np.square(d @ vectors[:, : functions or len(groups) - 1]).sum(axis=1)
        else:
            d2 = (d * np.linalg.solve(matrix, d.T).T).sum(axis=1)
        columns.append(-(d2 + (np.linalg.slogdet(matrix)[1] if method == "quadratic" else 0)) / 2)
    return np.column_stack(columns)


def leave_one_out_evidence(x, y, **rule):
    rows = [evidence(np.delete(x, i, 0), np.delete(y, i), x[[i]], **rule) for i in range(len(x))]
    return np.concatenate(rows)


def softmax(evidence, priors):
    return special.softmax(evidence + np.log(priors), axis=1)
