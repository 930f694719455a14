build: make
run: ./lavamd --boxes {boxes} --seed {seed} --output field.bin
inputs:
  boxes: [20]
outputs:
  - {file: field.bin, format: f64, metric: relative-l2, tolerance: 1e-5}
without-gpu:
  inputs:
    boxes: [4]
