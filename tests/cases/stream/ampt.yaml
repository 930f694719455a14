build: nvcc -O3 -arch=sm_90 stream.cu -o stream
run: ./stream {seed}
outputs:
  - {file: field.f32, format: f32, metric: relative-l2, tolerance: 1e-2}
