build: cc -O1 main.c old.c -lm -o rare
run: ./rare {seed}
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-4}
