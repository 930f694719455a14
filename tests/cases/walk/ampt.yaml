build: nvcc -O3 -arch=sm_90 walk.cu -o walk
run: ./walk {seed}
outputs:
  - {file: depths.f32, format: f32, metric: ks, tolerance: 1e-2}
  - {file: losses.f32, format: f32, metric: bias, tolerance: 1e-3}
