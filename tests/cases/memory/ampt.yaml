build: cc -O1 -Wall -Werror main.c arrays.c -lm -o memory
run: ./memory {seed}
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-4}
  - {file: values.bin, format: f64, metric: relative-l2, tolerance: 1e-5}
