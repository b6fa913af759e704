"""Fits a line by gradient descent. It stands in for a training script and needs only Python."""

import argparse
import os
import random
import time

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lr", type=float, default=1e-3)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--epochs", type=int, default=10)
options = parser.parse_args()

generator = random.Random(options.seed)
inputs = [generator.uniform(-1, 1) for _ in range(1200)]
points = [(x, 3 * x + generator.gauss(0, 0.2)) for x in inputs]
training, validation = points[:1000], points[1000:]

print("GPUs:", os.environ.get("CUDA_VISIBLE_DEVICES") or "none")
slope = 0.0
for epoch in range(1, options.epochs + 1):
    for x, y in training:
        slope -= options.lr * 2 * x * (slope * x - y)
    accuracy = sum(abs(slope * x - y) < 0.4 for x, y in validation) / len(validation)
    print(f"epoch {epoch}/{options.epochs} val_acc: {accuracy:.3f}")
    time.sleep(0.1)  # Slow enough to watch.
