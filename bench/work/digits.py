"""Trains a perceptron on scikit-learn's digits. Usage: digits.py LR WIDTH ALPHA SEED"""

import sys
from collections.abc import Iterator

import numpy
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

EPOCHS = 60


def losses(lr: float, width: int, alpha: float, seed: int) -> Iterator[float]:
    """The loss on held-out images after each epoch."""
    images, labels = load_digits(return_X_y=True)
    train, held, train_labels, held_labels = train_test_split(images / 16, labels, random_state=seed)
    model = MLPClassifier((width,), learning_rate_init=lr, alpha=alpha, random_state=seed)
    for _ in range(EPOCHS):
        model.partial_fit(train, train_labels, classes=range(10))
        chances = model.predict_proba(held)[numpy.arange(len(held)), held_labels]
        yield float(-numpy.log(chances.clip(1e-15)).mean())


if __name__ == "__main__":
    for epoch, loss in enumerate(losses(float(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]))):
        print(f"epoch {epoch} val_loss: {loss}")
