"""How many boxes are read right in 50 simulated photos of filled sheets."""

import photos

results = [photos.trial(seed) for seed in range(1000, 1050)]  # the tests use other seeds
boxes, wrong = sum(count for count, _ in results), sum(len(chars) for _, chars in results)
print(f"{boxes - wrong:,} of {boxes:,} boxes read right: {1 - wrong / boxes:.2%}")
