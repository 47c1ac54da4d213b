import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from edakit.parallel import thread_count, threads
from problems.bayesnet import Network, NetworkClassifier


def patients(rows, seed):
    """`dose` is blank more often among the ill; the other blanks fall at random."""
    rng = np.random.default_rng(seed)
    age, ward = rng.normal(50, 10, rows).round(1), rng.choice(["east", "west", "north"], rows)
    is_ill = rng.random(rows) < expit((age - 50) / 5 + (ward == "east"))
    frame = pd.DataFrame(
        {
            "age": np.where(rng.random(rows) < 0.1, np.nan, age),
            "pressure": rng.normal(2 * age, 4).round(1),
            "ward": np.where(rng.random(rows) < 0.1, None, ward),
            "dose": np.where(rng.random(rows) < 0.1 + 0.4 * is_ill, np.nan, rng.random(rows)),
        }
    )
    return frame, pd.Series(np.where(is_ill, "ill", "well"), name="health")


@pytest.fixture(scope="module")
def fitted():
    return NetworkClassifier("conditional").fit(*patients(600, 1))


@parametrize_with_checks([NetworkClassifier(generations=1)])
def test_it_passes_the_estimator_checks(estimator, check):
    check(estimator)


def test_it_checks_the_names_of_columns():
    check_dataframe_column_names_consistency("NetworkClassifier", NetworkClassifier())


@pytest.mark.parametrize("structure", ["conditional", "generative"])
def test_its_network_is_an_ordinary_one_that_predicts_the_same(structure, tmp_path):
    classifier, new = NetworkClassifier(structure).fit(*patients(300, 1)), patients(40, 2)[0]
    assert (classifier.structure_, classifier.target_) == (structure, "health")
    classifier.network_.save(tmp_path / "network.json")
    classifier.network_.save(tmp_path / "network.html")
    for network in (classifier.network_, Network.read(tmp_path / "network.json")):
        shares = network.predict_probabilities("health", new)
        assert shares.labels == tuple(classifier.classes_)
        assert np.allclose(shares, classifier.predict_proba(new), atol=1e-12)
        assert {edge.direction for edge in network.edge_details} == {"arbitrary"}


def test_frames_arrays_and_lists_give_one_result(fitted):
    (frame, health), new = patients(600, 1), patients(30, 2)[0]
    for convert in (pl.from_pandas, pd.DataFrame.to_numpy, lambda f: f.to_numpy().tolist()):
        classifier = NetworkClassifier("conditional").fit(convert(frame), pl.Series(list(health)))
        assert np.allclose(classifier.predict_proba(convert(new)), fitted.predict_proba(new))


def test_what_it_has_not_seen_is_unknown(fitted):
    def shares(**cells):
        row = {"age": 55.0, "pressure": 110.0, "ward": "east", "dose": 0.5} | cells
        return fitted.predict_proba(pd.DataFrame([row])).tolist()

    assert shares(ward="south") == shares(ward=7) == shares(ward=None) != shares()
    assert shares(ward="EAST") == shares()
    assert shares(age="refused") == shares(age=np.inf) == shares(age=None) != shares()
    assert shares(dose="refused") == shares(dose=np.inf) == shares(dose=None) != shares()
    assert shares(age=None, pressure=1e6)[0][0] > 0.9


def test_an_unseen_label_is_not_a_blank_that_tells():
    answers = [["yes"], ["no"], [None], ["?"]] * 30
    classifier = NetworkClassifier().fit(answers, [0, 0, 1, 1] * 30)
    shares = classifier.predict_proba([["no"], [None], ["NA"], ["perhaps"]])[:, 1]
    assert shares == pytest.approx([0, 1, 1, 0.5], abs=0.03)


def test_an_unseen_count_is_taken_as_the_nearest_seen():
    calls, leaves = [[0], [1], [2], [4]] * 30, [0, 0, 0, 1] * 30
    new = [[4], [6], [-1], [-99]]
    shares = NetworkClassifier().fit(calls, leaves).predict_proba(new)[:, 1]
    assert shares == pytest.approx([1, 1, 0, 0.25], abs=0.05)
    shares = NetworkClassifier(categorical=[0]).fit(calls, leaves).predict_proba(new)[:, 1]
    assert shares == pytest.approx([1, 0.25, 0.25, 0.25], abs=0.05)


def test_a_gap_is_served_by_the_other_features():
    frame, health = patients(600, 1)
    classifier = NetworkClassifier("conditional").fit(frame[["age", "pressure"]], health)
    new = pd.DataFrame({"age": [np.nan, np.nan], "pressure": [70.0, 130.0]})
    young, old = classifier.predict_proba(new)[:, 0]
    assert young < 0.15
    assert old > 0.85


@pytest.mark.parametrize(
    ("keep_missing", "kept"),
    [("auto", {"dose"}), (False, set()), (True, {"age", "ward", "dose"}), ([2], {"ward"})],
)
def test_blanks_that_tell_are_a_state(keep_missing, kept):
    network = NetworkClassifier("generative", keep_missing=keep_missing).fit(*patients(300, 1))
    states = dict(zip(network.network_.names, network.network_.states, strict=True))
    assert {name for name in states if "(missing)" in states[name]} == kept


@pytest.mark.parametrize(
    "classes",
    [
        [False, True],
        [2, 10, -1],
        [1.0, 2.0],
        ["NA", "?", "yes", "Yes"],
        ["", "a", " a", "(missing)"],
        list(range(1000, 1015)),  # as a feature, this would be a measurement
    ],
)
def test_classes_come_back_as_they_went_in(classes):
    features = [[f"kind {place}"] for place in range(len(classes))]
    classifier = NetworkClassifier().fit(features * 10, classes * 10)
    by_network = classifier.network_.predict("target", features)
    for predicted in (classifier.predict(features).tolist(), by_network):
        assert predicted == classes
        assert list(map(type, predicted)) == list(map(type, classes))


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_the_target_is_no_identifier_and_takes_no_features_name():
    frame = pd.DataFrame({"id": np.linspace(0, 1, 12)})
    classifier = NetworkClassifier().fit(frame, pd.Series(range(12), name="id"))
    assert classifier.network_.names == ("id", "id_")
    assert classifier.network_.labels[1] == tuple(range(12))


def test_an_identifier_is_left_out_but_not_the_numbers_of_an_array():
    numbers = np.arange(40)
    assert NetworkClassifier().fit(numbers[:, None], numbers > 19).predict([[3.5], [50]])[1]
    frame = pd.DataFrame({"id": numbers, "side": numbers > 19})
    classifier = NetworkClassifier().fit(frame, numbers > 19)
    assert classifier.network_.names == ("side", "target")
    assert classifier.score(frame, numbers > 19) == 1


def test_many_weak_features_add_up():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(4600, 30))
    classes = rng.random(4600) < expit(0.2 * features.sum(axis=1))
    losses = {
        structure: log_loss(
            classes[600:],
            NetworkClassifier(structure)
            .fit(features[:600], classes[:600])
            .predict_proba(features[600:]),
        )
        for structure in ("auto", "generative")
    }
    best = log_loss(classes[600:], expit(0.2 * features[600:].sum(axis=1)))
    assert losses["auto"] < best + 0.04 < losses["generative"]


def test_more_features_than_rows_of_noise_do_not_make_it_sure():
    rng = np.random.default_rng(1)
    features, classes = rng.normal(size=(560, 100)), np.arange(560) % 2
    classifier = NetworkClassifier().fit(features[:60], classes[:60])
    assert log_loss(classes[60:], classifier.predict_proba(features[60:])) < 0.8


def test_it_follows_curves_and_interactions():
    rng = np.random.default_rng(1)
    features = rng.normal(size=(3000, 5))
    shares = expit(2 * features[:, 0] * features[:, 1] + features[:, 2] ** 2 - 1)
    classes = rng.random(3000) < shares
    classifier = NetworkClassifier().fit(features[:1000], classes[:1000])
    loss = log_loss(classes[1000:], classifier.predict_proba(features[1000:]))
    assert loss < log_loss(classes[1000:], shares[1000:]) + 0.03


def test_classes_that_hardly_overlap_get_sure_answers():
    classes = np.arange(1060) % 3
    features = np.random.default_rng(1).normal(7 * np.eye(3)[classes], 1)
    classifier = NetworkClassifier("conditional").fit(features[:60], classes[:60])
    assert log_loss(classes[60:], classifier.predict_proba(features[60:])) < 0.005


def test_it_turns_generative_where_no_sum_of_effects_fits():
    rng = np.random.default_rng(1)
    features = rng.random((600, 4)) < 0.2
    classes = features[:, 0] ^ features[:, 1] ^ features[:, 2]
    classifier = NetworkClassifier().fit(features, classes)
    assert (classifier.structure_, classifier.score(features, classes)) == ("generative", 1)


@pytest.mark.parametrize("scale", [1, 0.37])
def test_weights_move_the_shares(scale):
    classes = np.arange(200) % 2
    classifier = NetworkClassifier().fit([["same"]] * 200, classes, scale * (1 + 2 * classes))
    assert classifier.predict_proba([["same"]])[0] == pytest.approx([0.25, 0.75], abs=0.01)


def test_it_works_in_pipelines_and_searches():
    frame, health = patients(150, 1)
    pipeline = make_pipeline(StandardScaler(), NetworkClassifier())
    assert cross_val_score(pipeline, frame[["age", "pressure"]], health, cv=2).mean() > 0.7
    grid = {"structure": ["conditional", "generative"]}
    search = GridSearchCV(NetworkClassifier(), grid, scoring="neg_log_loss", cv=2)
    assert search.set_params(error_score="raise").fit(frame, health).best_score_ > -0.6


def test_a_pickle_holds_no_rows(fitted):
    assert b"Table" not in pickle.dumps(fitted).replace(b"ProbabilityTable", b"").replace(
        b"CrossTable", b""
    )


@pytest.mark.parametrize(
    ("settings", "classes", "message"),
    [
        ({"structure": "naive"}, ["a", "b"], "structure must be one of"),
        ({"categorical": ["agee"]}, ["a", "b"], "no column 'agee' .named in categorical.*'age'"),
        ({"numeric": 3}, ["a", "b"], "no column 3"),
        ({}, ["a", None], "no class in row 2"),
        ({}, ["a", np.nan], "no class in row 2"),
        ({}, ["a", 1], "mixes text"),
        ({}, ["a"], "inconsistent numbers"),
    ],
)
def test_bad_input_is_named(settings, classes, message):
    with pytest.raises(ValueError, match=message):
        NetworkClassifier(**settings).fit(pd.DataFrame({"age": [1, 2]}), classes)


def test_scikit_learn_is_optional():
    script = (
        "import sys; sys.modules['sklearn'] = None\n"
        "from problems.bayesnet import *\n"
        "print('imported')\n"
        "from problems.bayesnet import NetworkClassifier"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "imported\n"
    assert "pip install -U scikit-learn" in done.stderr


@pytest.mark.parametrize(
    ("n_jobs", "share", "count"),
    [(None, "", 8), (None, "2", 2), (-1, "2", 2), (-2, "", 7), (3, "2", 3)],
)
def test_n_jobs_and_a_workers_share_limit_the_threads(monkeypatch, n_jobs, share, count):
    monkeypatch.setattr(threads, "cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    monkeypatch.setattr(
        "problems.bayesnet.classifier.estimator.classifying_network",
        lambda *_, **__: (thread_count(), None),
    )
    assert NetworkClassifier(n_jobs=n_jobs).fit([["a"], ["b"]] * 5, [0, 1] * 5).network_ == count


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all", True])
def test_a_bad_n_jobs_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be"):
        NetworkClassifier(n_jobs=n_jobs).fit([["a"], ["b"]] * 5, [0, 1] * 5)
