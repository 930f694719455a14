# The accuracy test of the AMPT-GA paper, as far as we can tell: a threshold on TotalAbsDiff.
# Any symmetric wrong answer passes that, so the origin energy and the cycle count are bounded too.
build: make
run: ./lulesh -s {size} --seed {seed}
inputs:
  size: [50]
outputs:
  - {stdout: 'TotalAbsDiff = (\S+)', metric: value, tolerance: 0.65}
  - {stdout: 'Final Origin Energy = (\S+)', metric: relative-max, tolerance: 0.01}
  - {stdout: 'Iteration count = (\d+)', metric: relative-max, tolerance: 0.01}
# Rounding to 16 bits makes nearly equal values equal, which this test would take for accuracy.
levels: [double, float, fast]
allow-fewer-launches: true
without-gpu:
  inputs:
    size: [10]
