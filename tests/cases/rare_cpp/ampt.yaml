build: g++ -O1 -std=c++17 -fopenmp main.cpp -o rare
run: ./rare {seed}
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-4}
