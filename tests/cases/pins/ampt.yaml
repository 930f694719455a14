build: cc -O1 pins.c -lm -o pins
run: ./pins {seed}
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-4}
