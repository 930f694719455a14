build: nvcc -O3 -arch=native chain.cu -o chain
run: ./chain
outputs: {stdout: '.+', metric: relative-max, tolerance: 1e-5}
