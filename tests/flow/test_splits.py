"""However rows are divided, the same leaks are found."""

import pytest
from flow.verdicts import reported_codes

PROGRAM = """\
import math, random
import numpy as np, pandas as pd, torch
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit, train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils import shuffle
df = pd.read_csv("wines.csv")
{before}
{split}
{after}
print(SVC().fit(A[["a"]], A.y).score(B[["a"]], B.y))
"""
# Each divides `df` into `A` and `B`, whose names hint at no role.
SPLITS = [
    "m = np.random.rand(len(df)) < .8; A, B = df[m], df[~m]",
    "m = np.random.rand(len(df)) < .8; A, B = df[m], df[m == False]",
    "m = np.random.rand(len(df)) < .8; A, B = df[m], df[np.logical_not(m)]",
    "m = np.random.rand(len(df)) < .8; A, B = df[m], df[np.invert(m)]",
    'df["t"] = np.random.uniform(0,1,len(df)) <= .75; A, B = df[df.t == True], df[df.t == False]',
    "A = df.sample(frac=.8); B = df.loc[~df.index.isin(A.index)]",
    "A = df.sample(frac=.8); B = df.loc[df.index.difference(A.index)]",
    "A = df.sample(frac=.8); B = df.loc[list(set(df.index) - set(A.index))]",
    "A = df.sample(frac=.8); B = pd.concat([df, A]).drop_duplicates(keep=False)",
    'B = df.groupby("y").sample(frac=.2); A = df.drop(B.index)',
    'B = df.groupby("g").tail(1); A = df.drop(B.index)',
    "A, B = np.split(df, [int(.8*len(df))])",
    "A, V, B = np.split(df.sample(frac=1), [int(.6*len(df)), int(.8*len(df))])",
    "A, B = df[df.index % 5 != 0], df[df.index % 5 == 0]",
    "A, B = df.head(800), df.tail(200)",
    "A, B = df.head(-100), df.tail(100)",
    "A, B = df[:-30], df[-30:]",
    "n = math.floor(len(df)*.7); A, B = df.iloc[:n], df.iloc[n+1:]",
    "n = 700; A, B = df.loc[:n-1], df.loc[n:]",
    "A, B = df.iloc[0:800, :], df.iloc[800:len(df), :]",
    "p = np.random.permutation(len(df)); A, B = df.iloc[p[:80]], df.iloc[p[80:]]",
    "p = np.random.permutation(len(df)); A, B = df.take(p[:80]), df.take(p[80:])",
    "i = random.sample(range(len(df)), 80); "
    "j = [k for k in range(len(df)) if k not in i]; "
    "A, B = df.iloc[i], df.iloc[j]",
    "i = np.random.choice(len(df), 80, replace=False); "
    "j = np.setdiff1d(np.arange(len(df)), i); "
    "A, B = df.iloc[i], df.iloc[j]",
    "i = np.random.choice(len(df), 80, replace=False); "
    "j = np.array(list(set(range(len(df))) - set(i))); "
    "A, B = df.iloc[i], df.iloc[j]",
    "i = np.random.choice(len(df), 80, replace=False); "
    "j = np.delete(np.arange(len(df)), i); "
    "A, B = df.iloc[i], df.iloc[j]",
    "i = np.random.choice(df.index, 80, replace=False); A, B = df.loc[i], df.drop(i)",
    "m = np.zeros(len(df), bool); m[:80] = True; np.random.shuffle(m); A, B = df[m], df[~m]",
    "A, B = df[df.year < 2019], df[df.year == 2019]",
    "A, B = df[df.year <= 2018], df[df.year >= 2019]",
    'A, B = df.query("year < 2019"), df.query("year >= 2019")',
    'A, B = df[df.part == "train"], df[df.part == "test"]',
    "A, B = df[df.year.isin([2017, 2018])], df[df.year.isin([2019])]",
    "A, B = df[df.year.between(2010, 2018)], df[df.year > 2018]",
    'A, B = df["2010":"2018"], df["2019":]',
    'g = df.groupby("part"); A, B = g.get_group("train"), g.get_group("test")',
    "i, j = next(GroupShuffleSplit().split(df, groups=df.g)); A, B = df.iloc[i], df.iloc[j]",
    "for i, j in StratifiedShuffleSplit(1).split(df, df.y): A, B = df.loc[i], df.loc[j]",
    "i, j = train_test_split(df.index); A, B = df.loc[i], df.loc[j]",
    "i, j = train_test_split(df.g.unique()); A, B = df[df.g.isin(i)], df[df.g.isin(j)]",
    "u = df.g.unique(); np.random.shuffle(u); A, B = df[df.g.isin(u[:9])], df[df.g.isin(u[9:])]",
    "h = df.id.apply(lambda v: hash(v) % 5 == 0); A, B = df.loc[~h], df.loc[h]",
    "s = slice(0, 80); t = slice(80, None); A, B = df.iloc[s], df.iloc[t]",
    "A, B = df.iloc[range(80)], df.iloc[range(80, 100)]",
    "A, B = df.iloc[np.arange(80)], df.iloc[np.arange(80, len(df))]",
    "p = torch.randperm(len(df)); A, B = df.iloc[p[:80]], df.iloc[p[80:]]",
    "A, B = df.drop(df.index[-20:]), df.iloc[-20:]",
    "A, B = df.drop(df.tail(20).index), df.tail(20)",
    "d = shuffle(df); A, B = d[:80], d[80:]",
]


def leaks(split, before="", after=""):
    return reported_codes(PROGRAM.format(before=before, split=split, after=after))


@pytest.mark.parametrize("split", SPLITS)
def test_only_learning_from_the_training_side_is_sound(split):
    assert leaks(split, before='df["a"] = scale(df.a)') == ["LL101"]
    assert leaks(split, after='A["a"] = scale(A.a); B["a"] = scale(B.a)') == ["LL103"]
    assert leaks(split, after='mean = A.a.mean(); A["a"] = A.a - mean; B["a"] = B.a - mean') == []
