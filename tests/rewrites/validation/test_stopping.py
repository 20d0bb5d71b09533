from unittest import mock

import numpy as np
import pytest
from rewrites.programs import ROWS, fixed, held_out, refusal, run, with_other
from rewrites.workflows import SPLIT, program

TRAINING_ROWS = set(range(ROWS)) - set(held_out())
XGBOOST = "import xgboost as xgb\nmodel = xgb.XGBClassifier(early_stopping_rounds=5)\n"
SCORED = "print(model.score(X_test, y_test))\n"


def library_after(source, name):
    """A stand-in for a library, once the fixed program has called it."""
    library = mock.MagicMock()
    library.train().predict = lambda rows: np.zeros(len(rows))
    with mock.patch.dict("sys.modules", {name: library}):
        run(fixed(source))
    return library


def assert_training_rows_are_divided(fitted, watched):
    assert set(fitted.index).isdisjoint(watched.index)
    assert {*fitted.index, *watched.index} == TRAINING_ROWS


def test_the_test_rows_no_longer_decide_when_to_stop():
    body = """
        model = HistGradientBoostingClassifier(early_stopping=True, max_iter=15, n_iter_no_change=2)
        model.fit(X_train, y_train, X_val=X_test, y_val=y_test)
    """
    before, other = program(SPLIT, body, SCORED), with_other(held_out(), labels=True)
    after = fixed(before)
    assert run(before)["model"].n_iter_ != run(before, other)["model"].n_iter_
    assert np.array_equal(run(after)["model"].validation_score_, run(after, other)["model"].validation_score_)


@pytest.mark.parametrize(
    "fit",
    [
        "model.fit(X_train, y_train, eval_set=[(X_test, y_test)])\n",
        "model.fit(X=X_train, y=y_train, eval_set=[(X_train, y_train), (X_test, y_test)])\n",
        "watched = [(X_test, y_test)]\nmodel.fit(X_train, y_train, eval_set=watched)\n",
    ],
)
def test_eval_set(fit):
    call = library_after(program(SPLIT, XGBOOST, fit, SCORED), "xgboost").XGBClassifier().fit.call_args
    fitted, (watched, labels) = call.kwargs.get("X", *call.args[:1]), call.kwargs["eval_set"][-1]
    assert_training_rows_are_divided(fitted, watched)
    assert list(watched.index) == list(labels.index)


def test_keras():
    body = """
        import keras
        model = keras.Sequential([keras.layers.Dense(1)])
        stop = keras.callbacks.EarlyStopping(patience=2)
        model.fit(X_train, y_train, validation_data=(X_test, y_test), callbacks=[stop])
        print(model.evaluate(X_test, y_test))
    """
    call = library_after(program(SPLIT, body), "keras").Sequential().fit.call_args
    assert_training_rows_are_divided(call.args[0], call.kwargs["validation_data"][0])


def test_data_sets_are_made_anew():
    body = """
        import lightgbm as lgb
        train_set = lgb.Dataset(X_train, y_train)
        test_set = lgb.Dataset(X_test, y_test, reference=train_set)
        model = lgb.train({}, train_set, valid_sets=[test_set], callbacks=[lgb.early_stopping(5)])
        print(accuracy_score(y_test, model.predict(X_test)))
    """
    source = program(SPLIT, body)
    *_, fitted, watched = library_after(source, "lightgbm").Dataset.call_args_list
    assert_training_rows_are_divided(fitted.args[0], watched.args[0])
    assert "reference=fit_set)\nmodel = lgb.train({}, fit_set, valid_sets=[validation_set]" in fixed(source)


def test_batches_of_tensors_are_made_anew():
    body = """
        import tensorflow as tf
        train_data = tf.data.Dataset.from_tensor_slices((X_train, y_train)).shuffle(100).batch(8)
        test_data = tf.data.Dataset.from_tensor_slices((X_test, y_test)).batch(8)
        model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
        model.fit(train_data, validation_data=test_data, callbacks=[tf.keras.callbacks.EarlyStopping()])
        print(model.evaluate(test_data))
    """
    slices = library_after(program(SPLIT, body), "tensorflow").data.Dataset.from_tensor_slices
    *_, fitted, watched = (call.args[0][0] for call in slices.call_args_list)
    assert_training_rows_are_divided(fitted, watched)


def test_a_curve_of_the_watched_rows_gets_their_label():
    body = """
        import keras
        import matplotlib.pyplot as plt
        model = keras.Sequential([keras.layers.Dense(1)])
        stop = keras.callbacks.EarlyStopping()
        run = model.fit(X_train, y_train, validation_data=(X_test, y_test), callbacks=[stop])
        plt.plot(run.history["val_loss"], label="Test loss")
        plt.plot(model.predict(X_test), label="Test rows")
        print(model.evaluate(X_test, y_test))
    """
    result = fixed(program(SPLIT, body), unsafe=True)
    assert 'label="Validation loss"' in result
    assert 'label="Test rows"' in result


def test_a_sampler_runs_after_the_cut():
    body = """
        X_more, y_more = SMOTE(random_state=0).fit_resample(X_train, y_train)
        model.fit(X_more, y_more, eval_set=[(X_test, y_test)])
    """
    call = library_after(program(SPLIT, XGBOOST, body, SCORED), "xgboost").XGBClassifier().fit.call_args
    assert call.args[1].mean() == 0.5
    assert set(call.kwargs["eval_set"][0][0].index) < TRAINING_ROWS


@pytest.mark.parametrize(
    ("split", "options"),
    [
        ("train_test_split(X, y, stratify=y, random_state=7)", "stratify=y_train if y_train.value_counts()"),
        ("train_test_split(X, y, shuffle=False)", "test_size=0.2, shuffle=False"),
        ("X[:90], X[90:], y[:90], y[90:]", "test_size=0.2, shuffle=False"),
    ],
)
def test_validation_rows_are_cut_as_the_test_rows_were(split, options):
    fit = "model.fit(X_train, y_train, eval_set=[(X_test, y_test)])\n"
    assert options in fixed(program(f"X_train, X_test, y_train, y_test = {split}\n", XGBOOST, fit, SCORED))


def test_two_models_share_one_cut():
    fit = "model.fit(X_train, y_train, eval_set=[(X_test, y_test)])\n"
    assert fixed(program(SPLIT, XGBOOST, fit, SCORED, fit, SCORED)).count("test_size=0.2,") == 1


def test_weights_of_the_training_rows_are_left_to_the_author():
    fit = "model.fit(X_train, y_train, sample_weight=1 + y_train, eval_set=[(X_test, y_test)])\n"
    assert refusal(program(SPLIT, XGBOOST, fit, SCORED), "LL302")


def test_a_network_that_has_seen_every_training_row_gets_no_validation_rows_from_them():
    body = """
        import keras
        model = keras.Sequential([keras.layers.Dense(1)])
        model.fit(X_train, y_train)
        stop = keras.callbacks.EarlyStopping()
        model.fit(X_train, y_train, validation_data=(X_test, y_test), callbacks=[stop])
        print(model.evaluate(X_test, y_test))
    """
    assert "already seen" in refusal(program(SPLIT, body), "LL302")


def test_a_network_validates_on_real_rows_while_other_models_keep_the_resampled_ones():
    body = """
        import keras
        more, labels = SMOTE(random_state=0).fit_resample(X_train, y_train)
        other = GaussianNB().fit(more, labels)
        model = keras.Sequential([keras.layers.Dense(1)])
        model.fit(more, labels, validation_split=0.2)
        print(model.evaluate(X_test, y_test), other.score(X_test, y_test))
    """
    result = fixed(program(SPLIT, body))
    assert "GaussianNB().fit(more, labels)" in result
    assert "X_fit, y_fit = SMOTE(random_state=0).fit_resample(X_fit, y_fit)" in result
    assert "model.fit(X_fit, y_fit, validation_data=(X_val, y_val))" in result
