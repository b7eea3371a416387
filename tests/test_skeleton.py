"""What every model with environments promises."""

import re
from functools import cache

import numpy as np
import pytest
import sklearn
from notebooks import ROOT
from packaging.version import Version
from scipy.special import logsumexp
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from companion import IVAE, EnvironmentFlow, EnvironmentModel, GaussianPriors, LinearGaussian
from companion.agreement import disagreement
from companion.datasets import patients

pytestmark = pytest.mark.cached
strict = pytest.mark.filterwarnings("error")
MODELS = {
    "linear": LinearGaussian(random_state=0),
    "flow": EnvironmentFlow(depth=2, steps=100, learning_rate=0.003, random_state=0),
    "ivae": IVAE(hidden=(16,), steps=1400, noise=[0.3, 0.02], random_state=0),
}
PRIORS = GaussianPriors(
    np.array([[0, 0], [2, 1], [0, 2], [-2, 1], [1, -2], [-1, -1]]) * [10, 1] + [100, 0],
    list("abcdef"),
    np.array([[1, 1], [0.5, 1.5], [1.5, 0.6], [0.7, 0.7], [1.2, 1.6], [1.6, 0.8]]) * [10, 1],
)
MIXING = np.array([[0.4, 0.02], [-3, 0.3]])


def draw(seed, priors=PRIORS):
    rng = np.random.default_rng(seed)
    labels = rng.choice(priors.labels, 6000, p=[0.3, 0.2, 0.2, 0.1, 0.1, 0.1])
    z = rng.normal(priors.means[priors.index(labels)], priors.scales[priors.index(labels)])
    return z @ MIXING, z, labels


X, Z, LABELS = draw(0)
NEW_X, NEW_Z, NEW_LABELS = draw(1)


@pytest.fixture(params=MODELS)
def name(request):
    return request.param


@cache
def frozen(name):
    return clone(MODELS[name]).set_params(priors=PRIORS).fit(X, LABELS)


@cache
def learned(name):
    return clone(MODELS[name]).set_params(latent_dim=2, learn_scales=True).fit(X, LABELS)


@pytest.mark.slow
@strict
def test_frozen_scales_give_the_true_latents_and_density(name):
    rows = PRIORS.index(NEW_LABELS)
    standard = (NEW_Z - PRIORS.means[rows]) / PRIORS.scales[rows]
    volumes = 2 * np.pi * PRIORS.scales[rows].prod(1) * abs(np.linalg.det(MIXING))
    exact = -(standard**2).sum(1) / 2 - np.log(volumes)
    model = frozen(name)
    assert model.priors_ == PRIORS
    assert disagreement(model.transform(NEW_X) / [10, 1], NEW_Z / [10, 1]) < 0.1
    assert model.score(NEW_X, NEW_LABELS) == pytest.approx(exact.mean(), abs=0.03)


@strict
def test_alignment_moves_the_codes_and_keeps_the_law(name):
    model = learned(name)
    codes = model.transform(NEW_X)
    aligned = model.aligned_to(PRIORS)
    moved = aligned.transform(NEW_X)
    assert disagreement(moved / [10, 1], NEW_Z / [10, 1]) < 0.15
    assert aligned.alignment_.mismatch < 0.1
    assert moved == pytest.approx(codes @ aligned.alignment_.matrix.T + aligned.alignment_.offset)
    assert aligned.inverse_transform(moved) == pytest.approx(model.inverse_transform(codes))
    scores = [fit.score(NEW_X[:500], NEW_LABELS[:500]) for fit in (model, aligned)]
    assert scores[0] == pytest.approx(scores[1], abs=0.01)
    assert np.array_equal(model.transform(NEW_X), codes)
    assert not hasattr(model, "alignment_")


@strict
def test_alignment_with_unit_scales_finds_a_rigid_map():
    unit = GaussianPriors(PRIORS.means / [10, 1], PRIORS.labels)
    x, _, labels = draw(0, unit)
    model = LinearGaussian(unit, random_state=0).fit(x, labels)
    mirror = np.array([[0.6, 0.8], [0.8, -0.6]])
    target = GaussianPriors([*(unit.means[[4, 0, 2]] @ mirror + 5), [9, 9]], list("eacz"))
    aligned = model.aligned_to(target)
    assert aligned.transform(x) == pytest.approx(model.transform(x) @ mirror + 5)
    assert aligned.priors_.scales.tolist() == unit.scales.tolist()
    assert list(aligned.alignment_.distances) == list("ace")
    assert not hasattr(aligned.fit(x, labels), "alignment_")


def test_a_doubtful_alignment_says_why():
    model = learned("linear")
    with pytest.warns(UserWarning, match="priors still differ by"):
        model.aligned_to(GaussianPriors(PRIORS.means, list("bcdefa"), PRIORS.scales))
    with pytest.warns(UserWarning, match="may be mirrored"):
        model.aligned_to(GaussianPriors(PRIORS.means[:1], ["a"]))
    with pytest.raises(ValueError, match="share no label"):
        model.aligned_to(GaussianPriors(PRIORS.means))
    with pytest.raises(ValueError, match="2 latent dimensions, but the priors have 1"):
        model.aligned_to(GaussianPriors([[0]], ["a"]))


@strict
def test_anchors_stay_put_and_the_other_priors_are_learned(name):
    anchors = GaussianPriors(PRIORS.means[4::-1], list("edcba"), PRIORS.scales[4::-1])
    settings = {"priors": anchors, "learn_other_priors": True, "learn_scales": True}
    priors = clone(MODELS[name]).set_params(**settings).fit(X, LABELS).priors_
    assert GaussianPriors(priors.means[:5], priors.labels[:5], priors.scales[:5]) == anchors
    assert priors.means[5] / [10, 1] == pytest.approx(PRIORS.means[5] / [10, 1], abs=0.2)
    assert priors.scales[5] == pytest.approx(PRIORS.scales[5], rel=0.15)


@strict
def test_scales_are_learned_beside_frozen_means(name):
    means = GaussianPriors(PRIORS.means / [10, 1], PRIORS.labels)
    priors = clone(MODELS[name]).set_params(priors=means, learn_scales=True).fit(X, LABELS).priors_
    assert np.array_equal(priors.means, means.means)
    assert priors.scales == pytest.approx(PRIORS.scales / [10, 1], rel=0.2)


def test_samples_follow_the_data(name):
    model = frozen(name)
    everyone = model.sample(20_000, 0)
    one_group = model.sample(20_000, 0, environment="b")
    by_row = model.sample(environment=LABELS, random_state=0)
    for drawn, real in [(everyone, X), (one_group, X[LABELS == "b"])]:
        assert (drawn.mean(0) - real.mean(0)) / real.std(0) == pytest.approx([0, 0], abs=0.12)
        assert drawn.std(0) == pytest.approx(real.std(0), rel=0.1)
    assert by_row[LABELS == "e"].mean(0) == pytest.approx(X[LABELS == "e"].mean(0), rel=0.05)
    with pytest.raises(ValueError, match="'z' has no prior"):
        model.sample(environment="z")


def test_without_labels_the_score_is_the_mixtures(name):
    model, x = frozen(name), NEW_X[:20]
    each = np.array([model.score_samples(x, [label] * 20) for label in PRIORS.labels])
    shares = np.array([[np.mean(label == LABELS)] for label in PRIORS.labels])
    assert model.score_samples(x) == pytest.approx(logsumexp(each, axis=0, b=shares))
    with pytest.raises(ValueError, match="'z' has no prior"):
        model.score(x, ["z"] * 20)
    with pytest.warns(UserWarning, match="'z' had no rows at fit.*StratifiedKFold"):
        assert learned(name).score(x, ["z"] * 20) == learned(name).score(x)


def test_every_model_defines_the_five_hooks_on_standardised_columns(name):
    model = frozen(name)
    assert EnvironmentModel.__abstractmethods__ <= vars(type(model)).keys()
    assert len(EnvironmentModel.__abstractmethods__) == 5
    standard = (NEW_X[:50] - X.mean(0)) / X.std(0)
    codes = model.transform(NEW_X[:50])
    assert model._encode(standard) == pytest.approx(codes)
    assert model._decode(codes) * X.std(0) + X.mean(0) == pytest.approx(
        model.inverse_transform(codes)
    )
    density = model._log_density(standard, PRIORS.means[0], PRIORS.scales[0])
    in_own_units = model.score_samples(NEW_X[:50], ["a"] * 50)
    assert density - np.log(X.std(0)).sum() == pytest.approx(in_own_units)


def test_an_unfitted_model_says_so(name):
    for call in (
        lambda m: m.score(X, LABELS),
        lambda m: m.sample(),
        lambda m: m.aligned_to(PRIORS),
    ):
        with pytest.raises(NotFittedError):
            call(MODELS[name])


def test_seeds_give_the_fits_of_a_loop():
    model = LinearGaussian(latent_dim=2, learn_scales=True, n_starts=1)
    for seed, fit in enumerate(model.fit_seeds(X, LABELS, range(2))):
        assert fit.priors_ == clone(model).set_params(random_state=seed).fit(X, LABELS).priors_
    with pytest.raises(ValueError, match="seeds is a set"):
        model.fit_seeds(X, LABELS, {1, 2})


@pytest.mark.parametrize(
    ("settings", "advised", "not_advised"),
    [
        ({"latent_dim": 2}, "learn_scales=True", "priors=None"),
        ({"priors": GaussianPriors(PRIORS.means, PRIORS.labels)}, "priors=None", "raise steps"),
    ],
)
def test_the_remedy_fits_the_call(settings, advised, not_advised):
    with pytest.warns(ConvergenceWarning, match=f"raise n_starts.*{advised}") as caught:
        LinearGaussian(random_state=0, **settings).fit(X, LABELS)
    assert not_advised not in str(caught[-1].message)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("order", [slice(None), np.argsort(LABELS)], ids=["shuffled", "sorted"])
def test_a_grid_search_finds_the_dimension(order):
    rng = np.random.default_rng(0)
    x = rng.normal(Z / [10, 1] @ rng.normal(size=(2, 6)), 0.3)
    search = GridSearchCV(LinearGaussian(), {"latent_dim": [1, 2]}).fit(x[order], LABELS[order])
    assert search.best_params_ == {"latent_dim": 2}
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


@strict
def test_the_environment_can_travel_beside_a_target():
    target, model = Z[:, 0], LinearGaussian(PRIORS, random_state=0)
    named = make_pipeline(clone(model), Ridge()).fit(X, target, lineargaussian__environment=LABELS)
    assert named.score(NEW_X, NEW_Z[:, 0]) > 0.99
    folds = list(StratifiedKFold(2).split(X, LABELS))
    with sklearn.config_context(enable_metadata_routing=True):
        routed = make_pipeline(clone(model), Ridge()).fit(X, target, environment=LABELS)
        scores = cross_val_score(model, X, target, cv=folds, params={"environment": LABELS})
    assert np.array_equal(routed.predict(NEW_X), named.predict(NEW_X))
    assert np.array_equal(scores, cross_val_score(model, X, LABELS, cv=folds))


MARKERS, LATENTS, CLINIC = patients(500, ["practice", "ward", "marathon"], random_state=0)
IS_LOW = (LATENTS[:, 0] < 0).astype(int)
NUMBERS = np.repeat([0, 1, 2], 500)


def search(piped, **options):
    model, prefix = LinearGaussian(n_starts=1, random_state=0), "lineargaussian__" * piped
    estimator = make_pipeline(StandardScaler(), model) if piped else model
    folds = KFold(3, shuffle=True, random_state=0)
    return GridSearchCV(estimator, {f"{prefix}latent_dim": [1, 2]}, cv=folds, **options)


@pytest.mark.parametrize("target", [IS_LOW, None], ids=["a target", "no y"])
@pytest.mark.parametrize("piped", [False, True])
def test_a_search_that_would_score_the_wrong_labels_is_refused(piped, target):
    with pytest.raises(ValueError, match=r"to fit but not to score.*enable_metadata_routing"):
        search(piped).fit(MARKERS, target, **{"lineargaussian__" * piped + "environment": NUMBERS})
    as_y = search(piped).fit(MARKERS, NUMBERS)
    assert as_y.best_index_ == 1
    with sklearn.config_context(enable_metadata_routing=True):
        if piped and Version(sklearn.__version__) < Version("1.8"):
            with pytest.raises(ValueError, match=r"scikit-learn 1\.8 or later"):
                search(piped).fit(MARKERS, target, environment=NUMBERS)
        else:
            routed = search(piped).fit(MARKERS, target, environment=NUMBERS)
            assert (routed.best_index_, routed.best_score_) == (1, as_y.best_score_)


def test_labels_routed_to_fit_alone_are_refused_unless_that_was_asked_for():
    with sklearn.config_context(enable_metadata_routing=True):
        by_site = search(False)
        by_site.estimator.set_fit_request(environment="site")
        with pytest.raises(ValueError, match="route them to score too"):
            by_site.fit(MARKERS, site=NUMBERS)
        by_site.estimator.set_score_request(environment="site")
        given_the_site = by_site.fit(MARKERS, site=NUMBERS).best_score_
        by_site.estimator.set_score_request(environment=False)
        as_a_mixture = by_site.fit(MARKERS, site=NUMBERS).best_score_
    assert as_a_mixture < given_the_site == search(False).fit(MARKERS, NUMBERS).best_score_


def test_a_search_with_a_score_of_its_own_is_left_alone():
    def first_code(model, X, y):
        return abs(np.corrcoef(model.transform(X)[:, 0], y)[0, 1])

    assert (
        search(False, scoring=first_code).fit(MARKERS, IS_LOW, environment=NUMBERS).best_score_ > 0
    )


def test_a_target_is_not_silently_scored_as_the_environment():
    model = LinearGaussian(latent_dim=2).fit(MARKERS, IS_LOW, environment=NUMBERS)
    with pytest.warns(UserWarning, match="y was a target"):
        model.score(MARKERS, IS_LOW)
    twice = model.score(MARKERS[[0, 0, 900]], environment=[0, 0, 1])
    assert model.score(
        MARKERS[[0, 900]], environment=[0, 1], sample_weight=[2, 1]
    ) == pytest.approx(twice)


def test_the_model_in_the_contributors_guide_works():
    guide = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", guide, flags=re.S)[1], names)
    model = names["Regression"](PRIORS).fit(X, LABELS)
    assert disagreement(model.aligned_to(PRIORS).transform(NEW_X), NEW_Z) < 0.1
    best = frozen("linear").score(NEW_X, NEW_LABELS)
    assert model.score(NEW_X, NEW_LABELS) == pytest.approx(best, abs=0.01)
