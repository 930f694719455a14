build: g++ -O1 -std=c++17 -Wall -Werror main.cpp shapes.cpp -o language
run: ./language {seed}
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-4}
