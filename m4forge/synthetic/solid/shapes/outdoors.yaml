# The notation is explained in ../things.py.
car:
  - box main 0 0 0.25  1.7 3.8 0.6
  - box glass 0 0.25 0.85  1.6 2.2 0.5 0.78
  - box main 0 0.25 1.35  1.28 1.75 0.06
  - rod dark -0.9 ±1.2 0.34  0.9 = =  0.68
  - box light ±0.58 -1.9 0.58  0.32 0.05 0.18
  - box dark 0 1.75 0.85  1.5 0.2 0.14 ?
lorry:
  - box dark 0 0 0.35  1.6 4.1 0.25
  - box main 0 -1.5 0.5  1.8 1.2 1.3
  - box glass 0 -1.7 1.2  1.84 0.85 0.45
  - box white 0 0.65 0.6  1.9 2.9 1.5
  - box main 0 0.65 1.2  1.94 2.5 0.3
  - rod dark -0.98 ±1.35 0.4  0.98 = =  0.8
tractor:
  - box main 0 -0.6 0.55  0.9 1.9 0.75
  - box glass 0 0.75 1.2  1.05 1.1 0.85
  - box main 0 0.75 0.55  1.1 1.2 0.65
  - box main 0 0.75 2.05  1.25 1.3 0.1
  - rod dark -0.95 0.8 0.72  0.95 = =  1.44
  - rod light -0.97 0.8 0.72  0.97 = =  0.6
  - rod dark -0.8 -1.05 0.4  0.8 = =  0.8
  - drum dark 0.25 -0.9 1.3  0.12 0.12 0.7
house:
  - box pale 0 0 0  6 5 3.6
  - box main 0 0 3.6  6.6 5.6 2 0.25
  - box glass ±1.8 0 1.5  1.2 5.1 1.2
  - box glass 0 ±1.1 1.5  6.1 1.1 1.2
  - box wood 0 -2.5 0  1.1 0.1 2.3
  - box wood 1.6 0.4 4  0.6 0.6 1.7 ?
tree:
  - drum wood 0 0 0  0.5 0.5 2
  - ball leaf 0 0 3.2  3.2 3.2 3.2
  - ball leaf 0.7 0 4.5  1.9 1.9 1.9 ?
