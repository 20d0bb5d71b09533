"""Short programs about folds and choices, written without their imports and their data."""

import re
from textwrap import dedent
from unittest import mock

import numpy as np
from rewrites.programs import customers, run
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

MODULES = {
    "imblearn.over_sampling": "SMOTE",
    "sklearn.compose": "ColumnTransformer",
    "sklearn.decomposition": "PCA",
    "sklearn.ensemble": "HistGradientBoostingClassifier RandomForestClassifier",
    "sklearn.feature_extraction.text": "TfidfVectorizer",
    "sklearn.feature_selection": "SelectFromModel SelectKBest",
    "sklearn.impute": "SimpleImputer",
    "sklearn.metrics": "accuracy_score auc f1_score precision_recall_curve roc_curve",
    "sklearn.model_selection": "GridSearchCV StratifiedKFold cross_val_predict cross_val_score "
    "cross_validate train_test_split validation_curve",
    "sklearn.naive_bayes": "GaussianNB",
    "sklearn.neighbors": "KNeighborsClassifier",
    "sklearn.pipeline": "make_pipeline",
    "sklearn.preprocessing": "OneHotEncoder StandardScaler scale",
}
DATA = """\
df = pd.read_csv("customers.csv")
X, y = df[["age", "tenure", "visits"]], df["churned"]
"""
SPLIT = "X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=0)\n"


def program(*pieces):
    body = DATA + "".join(dedent(piece).lstrip("\n") for piece in pieces)
    imports = [
        f"from {module} import {name}\n"
        for module, names in MODULES.items()
        for name in names.split()
        if re.search(rf"\b{name}\(", body)
    ]
    return "".join(["import numpy as np\nimport pandas as pd\n", *imports, "\n", body])


def first_fold():
    """The rows that `cv=3` holds out first."""
    table = customers()
    return next(StratifiedKFold(3).split(table, table["churned"]))[1]


def training_sets(source, table=None):
    """What each `GaussianNB` of a program was fitted on."""
    seen, fit = [], GaussianNB.fit

    def spy(model, X, y):
        seen.append(np.column_stack([X, y]).tolist())
        return fit(model, X, y)

    with mock.patch.object(GaussianNB, "fit", spy):
        run(source, table)
    return seen
