import numpy as np
import pytest
from rewrites.programs import customers, fixed, held_out, refusal, run
from rewrites.splits import assert_sealed, program

START = 'X, y = df[ALL].fillna({"income": 0}), df["churned"]\nSPLIT\n'
GAPS = 'X, y = df[ALL], df["churned"]\nSPLIT\n'
APPLY = "\nX_train, X_test = step.transform(X_train), step.transform(X_test)"
ON_ALL_ROWS = {
    "the whole": START + "step = StandardScaler().fit(X)" + APPLY,
    "with labels": START + "step = PCA(2)\nstep.fit(X, y)" + APPLY,
    "both sides joined": START + "step = MinMaxScaler().fit(pd.concat([X_train, X_test]))" + APPLY,
    "a join with a name": START + "both = np.vstack([X_train, X_test])\nstep = PCA(2).fit(both)" + APPLY,
    "a column of the frame": GAPS
    + 'usual = df["income"].mean()\nX_train, X_test = X_train.fillna(usual), X_test.fillna(usual)',
    "the side has changed since": GAPS
    + "X_train = X_train.fillna(X.mean())\nX_test = X_test.fillna(X.mean())",
    "joined and cut apart again": GAPS
    + """both = pd.concat([X_train, X_test])
both["age"] = np.log(both["age"])
both = both.fillna(both.mean())
X_train, X_test = both.iloc[: len(X_train)], both.iloc[len(X_train) :]""",
}
ON_HELD_OUT_ROWS = {
    "one step": START
    + "s = StandardScaler()\nX_train, X_test = s.fit_transform(X_train), s.fit_transform(X_test)",
    "no names": START + "X_train = PCA(2).fit_transform(X_train)\nX_test = PCA(2).fit_transform(X_test)",
    "two steps": START
    + """first = StandardScaler()
second = StandardScaler()
X_train = first.fit_transform(X_train)
X_test = second.fit_transform(X_test)""",
    "fitted again": START
    + """step = StandardScaler().fit(X_train)
X_train = step.transform(X_train)
step.fit(X_test)
X_test = step.transform(X_test)""",
    "a chain with labels": START
    + """step, best = StandardScaler(), SelectKBest(k=2)
X_train = best.fit_transform(step.fit_transform(X_train), y_train)
X_test = best.fit_transform(step.fit_transform(X_test), y_test)""",
    "the held-out side first": START
    + "step = MinMaxScaler()\nX_test = step.fit_transform(X_test)\nX_train = step.fit_transform(X_train)",
    "a function that scales": START + "X_train = scale(X_train)\nX_test = scale(X_test)",
    "statistics in two stages": GAPS
    + """X_train = X_train.fillna(X_train.mean())
X_test = X_test.fillna(X_test.mean())
X_train = (X_train - X_train.mean()) / X_train.std()
X_test = (X_test - X_test.mean()) / X_test.std()""",
    "one name for both figures": START
    + "mean = X_train.mean()\nX_train = X_train - mean\nmean = X_test.mean()\nX_test = X_test - mean",
    "a function for each side": START
    + """def centre(table):
    return table - table.mean()

X_train = centre(X_train)
X_test = centre(X_test)""",
}
FILLS = {
    "a loop for each side": """for column in ALL:
    X_train[column] = X_train[column].fillna(X_train[column].mean())
for column in ALL:
    X_test[column] = X_test[column].fillna(X_test[column].mean())""",
    "a loop over the sides": """for side in (X_train, X_test):
    side["income"] = side["income"].fillna(side["income"].mean())""",
    "a function that fills in place": """def fill(table, columns):
    for column in columns:
        table[column] = table[column].fillna(table[column].mean())

fill(X_train, ALL)
fill(X_test, ALL)""",
    "only the held-out side": """X_test["income"] = X_test["income"].fillna(X_test["income"].mean())
X_train["income"] = X_train["income"].fillna(0)""",
    "other columns went at other times": """X_train = X_train.drop(columns=["age", "visits"])
X_test = X_test.drop("age", axis=1)
X_test["income"] = X_test["income"].fillna(X_test["income"].mean())
X_train, X_test = X_train.fillna(0), X_test.drop(columns="visits")""",
}


@pytest.mark.parametrize("body", ON_ALL_ROWS.values(), ids=ON_ALL_ROWS)
def test_a_step_on_all_rows_learns_from_the_training_side(body):
    assert_sealed(body)


@pytest.mark.parametrize("body", ON_HELD_OUT_ROWS.values(), ids=ON_HELD_OUT_ROWS)
def test_held_out_rows_get_what_the_training_rows_taught(body):
    result = assert_sealed(body)
    assert (run(result)["X_train"] == run(program(body))["X_train"]).all(axis=None)


@pytest.mark.parametrize("body", FILLS.values(), ids=FILLS)
def test_held_out_gaps_get_the_training_mean(body):
    names = run(fixed(program(GAPS + body)))
    income, test = names["df"]["income"], names["X_test"]["income"]
    gaps = test[income[test.index].isna()]
    assert list(gaps) == pytest.approx([income[names["X_train"].index].mean()] * len(gaps))
    assert len(gaps)


def test_a_training_column_in_other_units_fills_no_gaps():
    body = """X_train = (X_train / 100).drop(columns="age")
X_test = X_test.drop(columns="age")
X_test["income"] = X_test["income"].fillna(X_test["income"].mean())"""
    assert refusal(program(GAPS + body), "LL103")


def test_a_table_that_is_cleaned_under_another_name_fills_no_gaps():
    body = """df = df.drop(columns="note")
clean = df[df["income"] < 2000]
X_train, y_train = clean[ALL], clean["churned"]
test = pd.read_csv("later.csv")
test["income"] = test["income"].fillna(test["income"].mean())
X_test, y_test = test[ALL], test["churned"]"""
    assert refusal(program(body), "LL103")


def test_a_step_that_has_since_learned_another_column_is_not_reused():
    body = """step = StandardScaler()
X_train[["age"]] = step.fit_transform(X_train[["age"]])
X_train[["visits"]] = step.fit_transform(X_train[["visits"]])
X_test[["age"]] = step.fit_transform(X_test[["age"]])
X_test[["visits"]] = step.fit_transform(X_test[["visits"]])"""
    names = run(assert_sealed(START + body))
    for column in ("age", "visits"):
        values = customers()[column]
        trained = values.drop(held_out())
        assert np.allclose(
            names["X_test"][column], (values[held_out()] - trained.mean()) / trained.std(ddof=0)
        )


def test_a_loop_that_rescales_the_training_side_first_learns_from_a_copy():
    body = 'for side in (X_train, X_test):\n    side["age"] = side["age"] / side["age"].std()'
    names, ages = run(fixed(program(START + body))), customers()["age"]
    assert np.allclose(names["X_test"]["age"], ages[held_out()] / ages.drop(held_out()).std())


def test_the_test_side_is_filled_by_the_training_groups():
    fill = '{0}["income"] = {0}["income"].fillna({0}.groupby("plan")["income"].transform("median"))\n'
    body = (
        'X, y = df[[*ALL, "plan"]], df["churned"]\nSPLIT\n' + fill.format("X_train") + fill.format("X_test")
    )
    names, table = run(fixed(program(body + "X_train, X_test = X_train[ALL], X_test[ALL]"))), customers()
    medians, held = table.drop(held_out()).groupby("plan")["income"].median(), table.loc[held_out()]
    assert np.allclose(names["X_test"]["income"], held["income"].fillna(held["plan"].map(medians)))
