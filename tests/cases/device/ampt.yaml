build: nvcc -O1 -arch=sm_90 --extended-lambda device.cu -o device
run: ./device {seed}
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-4}
