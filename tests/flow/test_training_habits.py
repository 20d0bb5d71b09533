"""The rows that pick an epoch are followed however a loop loads, steps and keeps its result."""

import pytest
from flow.verdicts import reported_codes

PROGRAM = """
import os, sys, torch, tqdm
from rich.progress import track
from safetensors.torch import save_file
from torch.utils.data import DataLoader
from torchvision import datasets, models

class Prefetching(DataLoader):
    def __iter__(self):
        return background(super().__iter__())

class Configured(DataLoader):
    def __init__(self, rows):
        self.options = {{"dataset": rows, "batch_size": 32}}
        super().__init__(**self.options)

seen, unseen = datasets.CIFAR10("data", train=True), {unseen}
net, bar, top = models.resnet18(), tqdm.tqdm(total=100), 0
for turn in range(100):
    for x, y in DataLoader(seen):
        loss = torch.nn.functional.cross_entropy(net(x), y)
        {step}
    hits = sum((net(x).argmax(1) == y).sum().item() for x, y in {loader})
    if hits > top:
        top = hits
        {keep}
"""
USUAL = {"step": "loss.backward()", "loader": "DataLoader(unseen)", "keep": 'torch.save(net, "top.pt")'}
HABITS = [
    ("loader", "Prefetching(unseen, batch_size=32)"),
    ("loader", "Configured(unseen)"),
    ("loader", "track(DataLoader(unseen))"),
    ("step", "torch.autograd.backward(loss)"),
    ("keep", 'torch.onnx.export(net, x, "top.onnx")'),
    ("keep", 'save_file(net.state_dict(), "top.safetensors")'),
    ("keep", 'os.symlink(f"{turn}.pt", "top.pt")'),
    ("keep", 'sys.stdout.write("%d" % top)'),
    ("keep", 'tqdm.tqdm.write(f"{top}")'),
    ("keep", 'bar.set_description(f"{top}")'),
]
PARTS = {'datasets.CIFAR10("data", train=False)': ["LL302"], 'datasets.ImageFolder("data/val")': []}


@pytest.mark.parametrize("unseen", PARTS)
@pytest.mark.parametrize(("place", "habit"), HABITS)
def test_the_verdict_is_that_of_the_rows(place, habit, unseen):
    assert reported_codes(PROGRAM.format(unseen=unseen, **USUAL | {place: habit})) == PARTS[unseen]


SPLIT = """
import numpy as np, tensorflow as tf
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
from tensorflow import keras

X_train, X_test, y_train, y_test = train_test_split(np.load("X.npy"), np.load("y.npy"), random_state=0)
X_train, X_val, y_train, y_val = train_test_split(X_train, y_train, random_state=0)
X, y = X_{part}, y_{part}
"""
SEARCHES = [
    "from sko.GA import GA\nfound, _ = GA(func=fitness, n_dim=1).run()",
    "from sko.PSO import PSO\nswarm = PSO(fitness, 1)\nswarm.run()\nfound = swarm.gbest_x",
    "from pyswarm import pso\nfound, _ = pso(fitness, [0], [9])",
    "from pygad import GA\nga = GA(9, 2, lambda ga, each, at: fitness(each))\nfound = ga.best_solution()[0]",
    'from mealpy import PSO, FloatVar\ngoal = {"bounds": FloatVar(), "obj_func": fitness}\n'
    "found = PSO.OriginalPSO().solve(goal).solution",
]


@pytest.mark.parametrize(("part", "codes"), [("test", ["LL301"]), ("val", [])])
@pytest.mark.parametrize("search", SEARCHES)
def test_a_search_by_a_population_tunes_on_the_rows_of_its_fitness(search, part, codes):
    fitness = "def fitness(genes):\n    return SVC(C=genes[0]).fit(X_train, y_train).score(X, y)\n"
    final = "\nprint(SVC(C=found[0]).fit(X_train, y_train).score(X_test, y_test))"
    assert reported_codes(SPLIT.format(part=part) + fitness + search + final) == codes


KERAS_HABITS = {
    "a callback reads the validation data": """
class Keeper(keras.callbacks.Callback):
    top = 0
    def on_epoch_end(self, epoch, logs=None):
        figure = f1_score(self.validation_data[1], self.model.predict(self.validation_data[0]))
        if figure > self.top:
            self.top = figure
            self.model.save("top.keras")
net.fit(X_train, y_train, validation_data=(X, y), callbacks=[Keeper()])""",
    "a stopper of the user's own class": """
class Late(keras.callbacks.EarlyStopping):
    pass
net.fit(X_train, y_train, validation_data=(X, y), callbacks=[Late(patience=3)])""",
    "a loss as a function": """
lowest = 9
for turn in range(9):
    with tf.GradientTape() as tape:
        gap = keras.losses.mse(y_train, net(X_train))
    keras.optimizers.Adam().apply_gradients(zip(tape.gradient(gap, net.weights), net.weights))
    gap = tf.reduce_mean(keras.losses.mean_absolute_error(y, net(X)))
    if gap < lowest:
        lowest = gap
        net.save("top.keras")""",
}


@pytest.mark.parametrize(("part", "codes"), [("test", ["LL302"]), ("val", [])])
@pytest.mark.parametrize("habit", KERAS_HABITS)
def test_keras_stops_on_the_rows_that_it_is_shown(habit, part, codes):
    network = "net = keras.Sequential([keras.layers.Dense(3)])"
    final = "\nprint(net.evaluate(X_test, y_test))"
    assert reported_codes(SPLIT.format(part=part) + network + KERAS_HABITS[habit] + final) == codes
