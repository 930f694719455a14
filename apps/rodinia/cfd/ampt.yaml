build: make
run: ./cfd --cells {cells} --steps {steps} --seed {seed} --output flow.bin
inputs:
  cells: [663552]
  steps: [200]
outputs:
  - {file: flow.bin, format: f64, metric: relative-l2, tolerance: 1e-5}
without-gpu:
  inputs:
    cells: [3072]
    steps: [100]
