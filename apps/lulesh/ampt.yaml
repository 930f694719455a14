build: make
run: ./lulesh -s {size} --seed {seed} --output energy.bin
inputs:
  size: [50]
outputs:
  - {file: energy.bin, format: f64, metric: relative-l2, tolerance: 1e-5}
  - {stdout: 'Iteration count = (\d+)', metric: relative-max, tolerance: 0.01}
# Rounding can change the number of cycles, so the output above bounds it instead.
allow-fewer-launches: true
without-gpu:
  inputs:
    size: [10]
