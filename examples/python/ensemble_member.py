"""One member of ensemble.py: estimates pi from random points.

Your simulation goes here. ALLOT_OPTION tells it which option it got, and it sees only the devices of that.
"""

import random
import sys

POINTS = 100_000

draw = random.Random(int(sys.argv[1])).random
print(4 * sum(draw() ** 2 + draw() ** 2 < 1 for _ in range(POINTS)) / POINTS)
