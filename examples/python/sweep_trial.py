"""One trial of sweep.py: fits a slope by gradient descent, and prints the loss. Your training goes here."""

import sys

POINTS = [(x, 3 * x) for x in (-2, -1, 0, 1, 2)]

rate, slope = float(sys.argv[1]), 0.0
for _ in range(20):
    slope -= rate * sum(2 * (slope * x - y) * x for x, y in POINTS) / len(POINTS)
loss = sum((slope * x - y) ** 2 for x, y in POINTS) / len(POINTS)
if loss > 100:
    sys.exit("it diverged")
print(loss)
