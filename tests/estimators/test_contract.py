"""scikit-learn's own checks, and life inside its tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import failed_checks, random_cases
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from discrim import (
    DistanceDiscriminant,
    FisherDiscriminant,
    LinearDiscriminant,
    LogisticClassifier,
    QuadraticDiscriminant,
    StepwiseSelector,
)

CLASSIFIERS = [
    LinearDiscriminant(),
    QuadraticDiscriminant(),
    FisherDiscriminant(),
    DistanceDiscriminant(),
    LogisticClassifier(),
]
ESTIMATORS = [*CLASSIFIERS, StepwiseSelector()]


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learn_checks_of_the_selector():
    """The classifiers' are part of the methods' contract."""
    assert failed_checks(StepwiseSelector()) == {}


def outputs(estimator):
    return getattr(estimator, "decision_function", None) or estimator.transform


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_weights_equal_repeats_and_are_not_overwritten(estimator):
    x, y = random_cases(0, (30, 25, 20))
    weights = np.random.default_rng(0).integers(0, 4, len(y)).astype(float)
    before, repeats = weights.copy(), weights.astype(int)
    weighted = clone(estimator).fit(x, y, sample_weight=weights)
    repeated = clone(estimator).fit(x.repeat(repeats, axis=0), y.repeat(repeats))
    assert_allclose(outputs(weighted)(x), outputs(repeated)(x), atol=1e-9)
    assert (weights == before).all()


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("shape", [(68,), (34, 2)])
def test_weights_of_the_wrong_shape(estimator, shape):
    with pytest.raises(ValueError, match="one number for each row"):
        clone(estimator).fit(*random_cases(0), sample_weight=np.ones(shape))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_frames_must_keep_their_columns(estimator):
    x, y = load_iris(return_X_y=True, as_frame=True)
    fitted = pickle.loads(pickle.dumps(clone(estimator).fit(x, y)))
    assert list(fitted.feature_names_in_) == list(x.columns)
    with pytest.raises(ValueError, match="same order"):
        outputs(fitted)(x[x.columns[::-1]])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_set_output(library):
    x, y = load_iris(return_X_y=True, as_frame=True)
    for estimator in (LinearDiscriminant(), FisherDiscriminant()):
        prefix = type(estimator).__name__.lower()
        scores = estimator.set_output(transform=library).fit_transform(x, y)
        assert list(scores.columns) == [f"{prefix}0", f"{prefix}1"]
    selector = StepwiseSelector(f_enter=100, keep=[1]).set_output(transform=library)
    assert list(selector.fit_transform(x, y).columns) == ["sepal width (cm)", "petal length (cm)"]


def test_pipeline_in_a_grid_search():
    pipeline = make_pipeline(StepwiseSelector(), QuadraticDiscriminant())
    grid = {"stepwiseselector__p_enter": [0.01, 0.05], "quadraticdiscriminant__pooling": [0, 0.5]}
    search = GridSearchCV(pipeline, grid, error_score="raise").fit(*load_wine(return_X_y=True))
    assert search.best_score_ > 0.95


def test_weights_that_are_shares():
    x, y = load_wine(return_X_y=True)
    shares = LinearDiscriminant().fit(x, y, np.full(len(y), 1 / len(y)))
    assert_allclose(shares.predict_proba(x), LinearDiscriminant().fit(x, y).predict_proba(x))
    assert AdaBoostClassifier(LinearDiscriminant(), n_estimators=3).fit(x, y).score(x, y) > 0.95


@pytest.mark.parametrize("names", [["good", "bad"], [1, 0]], ids=str)
def test_a_cost_frame_is_read_by_its_labels(names):
    x, y = random_cases(0, (40, 40), gap=0.3)
    labels = np.array(names)[y]
    costs = pd.DataFrame([[0, 1], [5, 0]], index=names, columns=names)
    by_pair = LinearDiscriminant(costs={(names[1], names[0]): 5}).fit(x, labels).predict(x)
    assert (LinearDiscriminant(costs=costs).fit(x, labels).predict(x) == by_pair).all()
    assert (by_pair == names[1]).mean() > 0.7


@pytest.mark.parametrize("kind", [LinearDiscriminant, LogisticClassifier])
def test_a_subclass_may_name_its_own_keyword_as_another_method_does(kind):
    class Reduced(kind):
        def __init__(self, components=2):
            super().__init__()
            self.components = components

    x, y = load_wine(return_X_y=True)
    found, expected = (one.fit(x[:, :2], y).coef_ for one in (clone(Reduced()), kind()))
    assert_allclose(found, expected)
