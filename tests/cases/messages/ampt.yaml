build: mpicc -O1 -Wall -Werror messages.c -o messages
run: ./messages {seed}
outputs:
  - {stdout: '= (\S+)', metric: relative-max, tolerance: 1e-5}
