"""Rows are dropped, reordered or balanced between a step and its split."""

import numpy as np
import pytest
from rewrites.programs import (
    analysed,
    customers,
    findings,
    fixed,
    held_out,
    is_safe,
    refusal,
    run,
    serious,
    with_other,
)
from rewrites.splits import program

from leaklint.rewrites import fix_document

SILENT_FILL = 'df["income"] = df["income"].fillna(df["income"].mean())\n'
FILL = SILENT_FILL + "print(df.shape)\n"  # no change of the rows can move above what shows them
TABLES = 'X, y = df[ALL], df["churned"]\nSPLIT'
FULL_TABLES = TABLES.replace("ALL", "FULL")
CLASSES = 'stayed, left = df[df["churned"] == 0], df[df["churned"] == 1]\n'
CHANGES = {
    "a filter": FILL + 'df = df[df["income"] > 0]\n' + TABLES,
    "a sort": FILL + 'df = df.sort_values("churned", kind="stable")\n' + TABLES,
    "a new index": FILL + 'df = df[df["income"] > 0].reset_index(drop=True)\n' + TABLES,
    "a new index in place": FILL
    + "df.dropna(inplace=True)\ndf.reset_index(drop=True, inplace=True)\n"
    + TABLES,
    "an index that is ignored": FILL + "df = df.drop_duplicates(ignore_index=True)\n" + TABLES,
    "arrays, and a second step": FILL
    + 'df = df[df["income"] > 0]\n'
    + 'X, y = StandardScaler().fit_transform(df[ALL]), df["churned"].values\nSPLIT',
    "quartiles in a helper": """def trim(frame, column):
    low, high = frame[column].quantile(0.25), frame[column].quantile(0.75)
    return frame[~((frame[column] < 2 * low - high) | (frame[column] > 2 * high - low))]

df = trim(df, "age")
df = trim(df, "tenure")
"""
    + FULL_TABLES,
    "z-scores": "from scipy import stats\nz = np.abs(stats.zscore(df[FULL]))\ndf = df[(z < 2).all(axis=1)]\n"
    + FULL_TABLES,
    "one mask for features and labels": """X, y = df[FULL], df["churned"]
usual = X["age"] < X["age"].quantile(0.9)
X, y = X[usual], y[usual]
SPLIT""",
    "balancing, and steps after it": CLASSES
    + """more = resample(left, n_samples=90, random_state=0)
df = pd.concat([stayed, more], ignore_index=True)
df["age"] = np.log(df["age"])
X, y = MinMaxScaler().fit_transform(df[FULL]), df["churned"]
SPLIT""",
    "a typed-in class size": CLASSES
    + "df = pd.concat([left, stayed.sample(30, random_state=0)])\n"
    + FULL_TABLES,
}


def learned(source, table):
    names = run(source, table)
    return np.column_stack([names["X_train"], names["y_train"]]).astype(float)


@pytest.mark.parametrize("name", CHANGES)
def test_held_out_rows_are_all_scored_and_change_nothing_else(name):
    source = program(CHANGES[name])
    assert not is_safe(findings(source)[0])
    result, other = fixed(source, unsafe=True), with_other(held_out())
    assert result.count("train_test_split(") == 1
    assert np.array_equal(learned(result, customers()), learned(result, other))
    assert sorted(run(result)["y_test"]) == sorted(customers()["churned"][held_out()])


@pytest.mark.parametrize(
    "change",
    [
        'df = df[df["age"] > 30].reset_index(drop=True)',
        'df.sort_values("age", inplace=True)',
        "df = df.drop_duplicates().sample(frac=0.9, random_state=1)",
        'df = df[df["age"] > 30]\ndf = df.dropna(subset=["age"])',
    ],
)
def test_a_change_that_the_step_does_not_decide_moves_up_and_the_same_rows_are_held_out(change):
    source = program(f"{SILENT_FILL}{change}\n{TABLES}")
    before, after = run(source), run(fixed(source))
    assert before["X_test"][["age", "tenure"]].equals(after["X_test"][["age", "tenure"]])
    gaps = customers()["income"].isna().sum()
    assert 0 < (before["X_train"]["income"] != after["X_train"]["income"]).sum() <= gaps


@pytest.mark.parametrize("change", ['df = df[df["age"] > 30]', "df = df.iloc[:100]"])
def test_a_pick_that_cannot_move_up_is_repeated_and_the_same_rows_are_held_out(change):
    source = program(f"{FILL}{change}\n{TABLES}")
    result = fixed(source)
    held = run(source)["X_test"].index
    assert run(result)["X_test"].index.equals(held)
    incomes = [run(result, table)["X_train"]["income"] for table in (customers(), other_incomes(held))]
    assert incomes[0].equals(incomes[1])


def other_incomes(rows):
    table = customers()
    table.loc[rows, "income"] *= 3
    return table


@pytest.mark.parametrize("change", ["df = df.dropna()", 'df = df.sort_values("income")'])
def test_a_change_that_reads_the_filled_column_stays(change):
    assert "other rows are held out" in refusal(program(f"{SILENT_FILL}{change}\n{TABLES}"), "LL101")


def test_a_split_without_a_seed_has_no_rows_to_keep():
    source = program(f"{FILL}df = df.dropna()\n{TABLES}").replace(", random_state=0", "")
    assert len(run(fixed(source))["X_test"]) == 30


def test_a_leak_that_is_left_below_a_hoisted_split_keeps_its_rule():
    body = f'{SILENT_FILL}df["age"] = np.log1p(df["age"] - df["age"].min())\n{TABLES}'
    analysis, count = fix_document(analysed(program(body)), serious, unsafe=True)
    assert (count, [finding.code for finding in serious(analysis)]) == (1, ["LL101"])


def test_a_filter_that_dropped_gaps_still_drops_them():
    body = 'df = df[df["income"] < df["income"].quantile(0.9)]\n' + TABLES
    scored = run(fixed(program(body), unsafe=True))["X_test"]
    assert len(scored) == customers()["income"][held_out()].count()


def test_rows_that_a_logarithm_refuses_are_still_dropped():
    body = """df["age"] = df["age"] - 20
df = df[df["age"] > df["age"].quantile(0.2)]
df["age"] = np.log(df["age"])
"""
    source = program(body + FULL_TABLES)
    assert "still dropped" in refusal(source, "LL101")
    assert np.isfinite(run(fixed(source, unsafe=True))["X_test"]).all(axis=None)


def test_outliers_that_are_picked_out_do_not_take_the_held_out_rows_along():
    body = 'odd = df[df["age"] > df["age"].quantile(0.95)]\ndf = df.drop(odd.index)\n' + FULL_TABLES
    assert len(run(fixed(program(body), unsafe=True))["X_test"]) > 25


def test_labels_that_are_cleaned_later_are_strata_as_codes():
    body = FILL + 'df = df.dropna(subset=["churned"])\n' + TABLES.replace("SPLIT", "STRATIFIED")
    table = customers()
    table["churned"] = table["churned"].mask(table.index < 3)
    assert "pd.factorize(" in fixed(program(body), unsafe=True)
    names = run(fixed(program(body), unsafe=True), table)
    assert len(names["y_train"]) + len(names["y_test"]) == 117


def test_training_rows_that_are_cut_again_are_shuffled():
    body = CHANGES["a sort"] + "\nfrom sklearn.model_selection import KFold, cross_val_score\n"
    source = program(body.replace('df["income"].mean()', 'df["income"].median()'))
    result = fixed(source + "cross_val_score(GaussianNB(), X_train, y_train, cv=KFold(3))\n", unsafe=True)
    labels = list(run(result)["y_train"])
    assert labels != sorted(labels)


@pytest.mark.parametrize(
    "change",
    [
        'df = df.merge(pd.read_csv("plans.csv")[["plan"]], on="plan")',
        'df = df.sort_values("age").set_index("plan")',
        "def tidy(frame):\n    return frame.dropna().reset_index(drop=True)\ndf = tidy(df)",
    ],
)
def test_rows_whose_labels_are_lost_get_no_rewrite(change):
    (finding,) = findings(program(f"{FILL}{change}\n{TABLES}"))
    assert finding.fix is None


def test_a_split_that_is_repeated_on_sorted_rows_gets_no_rewrite():
    body = f"""{FILL}first, _ = train_test_split(df, test_size=0.25, random_state=0)
def order(frame):
    frame.sort_values("age", inplace=True)
GaussianNB().fit(first[ALL], first["churned"]).score(_[ALL], _["churned"])
order(df)
{TABLES}"""
    assert not any(is_safe(finding) for finding in findings(program(body)))


WINDOWS = """values = MinMaxScaler().fit_transform(df[["age"]])
def windows(series, length):
    X, y = [], []
    for start in range(len(series) - length):
        X.append(series[start : start + length, 0])
        y.append(series[start + length, 0])
    return np.array(X), np.array(y)
X, y = windows(values, 5)
"""


@pytest.mark.parametrize(
    "division",
    [
        "cut = int(len(X) * 0.8)\nX_train, X_test, y_train, y_test = X[:cut], X[cut:], y[:cut], y[cut:]",
        "X_train, X_test, y_train, y_test = X[:-23], X[-23:], y[:-23], y[-23:]",
        "X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, shuffle=False)",
    ],
)
def test_a_series_is_scaled_by_the_start_that_its_training_windows_cover(division):
    source = program(WINDOWS + division).replace("GaussianNB()", "Ridge()")
    source = f"from sklearn.linear_model import Ridge\n{source}"
    result, other = fixed(source), with_other(np.arange(97, 120))
    assert not np.array_equal(learned(source, customers()), learned(source, other))
    assert np.array_equal(learned(result, customers()), learned(result, other))


@pytest.mark.parametrize(
    "split",
    ["SPLIT", "X_train, X_test, y_train, y_test = X[:90], X[90:], y[:90], y[90:]"],
    ids=["drawn", "cut"],
)
def test_a_left_join_is_only_assumed_to_keep_the_rows(split):
    body = """df["income"] = df["income"].fillna(df["income"].mean())
df = df.merge(pd.read_csv("plans.csv"), on="plan", how="left")
X, y = df[ALL], df["churned"]
"""
    assert "neither adds nor drops rows" in refusal(program(body + split), "LL101")


@pytest.mark.parametrize(
    "sides",
    [
        "train, test = df.loc[:89], df.loc[90:]",
        "print(len(df))\ndf = df.dropna()\ntrain, test = df[df.index < 90], df[df.index >= 90]",
    ],
    ids=["a slice of labels", "a condition after a filter"],
)
def test_a_fill_learns_from_the_rows_before_a_cut_by_label(sides):
    body = f"""df["income"] = df["income"].fillna(df["income"].mean())
{sides}
X_train, X_test, y_train, y_test = train[ALL], test[ALL], train["churned"], test["churned"]"""
    incomes = customers()["income"]
    assert np.allclose(run(fixed(program(body)))["df"]["income"], incomes.fillna(incomes[:90].mean()))
