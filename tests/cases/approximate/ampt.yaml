build: nvcc approximate.cu -o approximate
run: ./approximate
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-4}
