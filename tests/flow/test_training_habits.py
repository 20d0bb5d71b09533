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
