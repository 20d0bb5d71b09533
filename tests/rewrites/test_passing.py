"""The rows of a hoisted split reach the old one through results, parameters or fields."""

import pytest
from rewrites.programs import fixed, refusal, run
from rewrites.splits import assert_sealed, program

FILL = 'df["income"] = df["income"].fillna(df["income"].mean())'
LOADER = f"""
def load():
    df = pd.read_csv("customers.csv")
    {FILL}
    return df

df = load()
X, y = df[ALL], df["churned"]
SPLIT"""
METHODS = f"""
class Job:
    def load(self):
        self.df = pd.read_csv("customers.csv")

    def clean(self):
        {FILL.replace("df[", "self.df[")}

    def split(self):
        X, y = self.df[ALL], self.df["churned"]
        SPLIT
        return X_train, X_test, y_train, y_test

job = Job()
job.load()
job.clean()
X_train, X_test, y_train, y_test = job.split()"""


@pytest.mark.parametrize("body", [LOADER, METHODS], ids=["a loader", "methods"])
def test_the_rows_are_split_once(body):
    assert assert_sealed(body).count("train_test_split(") == 1


def test_a_loader_with_other_callers_keeps_its_results():
    source = program(LOADER + "\nagain = load()")
    assert refusal(source, "LL101")


def test_folds_of_all_rows_move_to_the_training_side_only_as_an_unsafe_rewrite():
    source = program(f"""
from sklearn.model_selection import cross_validate
{FILL}
df["income"] = np.log(df["income"])
X, y = df[ALL], df["churned"]
SPLIT
folds = cross_validate(GaussianNB(), X, y, cv=3, return_estimator=True)""")
    assert "training rows alone" in refusal(source, "LL101")
    models = run(fixed(source, unsafe=True))["folds"]["estimator"]
    assert [model.class_count_.sum() for model in models] == [60] * 3
