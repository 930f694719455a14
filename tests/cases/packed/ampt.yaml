build: nvcc -O2 packed.cu -o packed
run: ./packed {seed}
outputs:
  - {file: values.f32, format: f32, metric: relative-max, tolerance: 5e-2}
