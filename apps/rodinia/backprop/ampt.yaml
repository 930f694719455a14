build: make
run: ./backprop --inputs {width} --seed {seed} --stride 64 --weights weights.bin --changes changes.bin --history history.bin
inputs:
  width: [524288]
outputs:
  - {file: weights.bin, format: f64, metric: relative-l2, tolerance: 1e-5}
  - {file: changes.bin, format: f64, metric: relative-l2, tolerance: 1e-5}
  - {file: history.bin, format: f64, metric: relative-l2, tolerance: 1e-5}
without-gpu:
  inputs:
    width: [49152]
