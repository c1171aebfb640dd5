# The notation is explained in ../things.py.
aeroplane:
  - rod main 0 -2 1  0 1 1  0.8
  - rod main 0 1 1  0 3 1.15  0.8 0.3
  - ball main 0 -2 1  0.8 1.6 0.8
  - box main 0 -0.4 0.9  5.6 0.95 0.09
  - box main 0 2.65 1.12  2 0.5 0.06
  - box main 0 2.6 1.15  0.08 0.8 1 0.5
  - rod dark ±1.1 -1.1 0.72  = -0.3 =  0.36
  - rod dark ±1.9 -1 0.75  = -0.4 =  0.3 ?
mug:
  - drum main 0 0 0  0.8 0.8 1 1.1
  - drum dark 0 0 1  0.76 0.76 0.005
  - rod main 0.38 0 0.25,0.8  0.74 = =  0.11
  - rod main 0.72 0 0.2  = = 0.85  0.11
  - drum white 0 0 -0.05  1.1 1.1 0.05 1.3 ?
bottle:
  - drum main 0 0 0  0.5 0.5 1
  - drum main 0 0 1  0.5 0.5 0.3 0.36
  - drum main 0 0 1.3  0.18 0.18 0.35
  - drum dark 0 0 1.65  0.21 0.21 0.09
  - drum white 0 0 0.3  0.51 0.51 0.42 ?
laptop:
  - box main 0 0 0  1.5 1 0.06
  - box main 0 0.52 0  1.5 0.04 1.05
  - box glass 0 0.5 0.13  1.36 0.02 0.85
  - box dark -0.55,-0.33,-0.11,0.11,0.33,0.55 0,0.16,0.32 0.06  0.18 0.12 0.015
  - box steel 0 -0.3 0.06  0.42 0.25 0.005
piano:
  - box main 0 0 0  1.5 0.35 1.25
  - box main 0 -0.32 0.62  1.5 0.3 0.09
  - box white 0 -0.33 0.71  1.36 0.24 0.025
  - box dark -0.6,-0.5,-0.3,-0.2,-0.1,0.1,0.2,0.4,0.5,0.6 -0.28 0.735  0.045 0.14 0.02
  - box main ±0.7 -0.42 0  0.07 0.07 0.62
  - box light ±0.08 -0.24 0.03  0.05 0.13 0.03
  - box white 0 -0.18 0.85  0.45 0.02 0.28 ?
rocket:
  - drum main 0 0 0.4  0.7 0.7 2.2
  - drum main 0 0 2.6  0.7 0.7 0.9 0.05
  - drum dark 0 0 0.1  0.6 0.6 0.3 0.6
  - box main 0 0 0.2  1.7 0.06 1 0.4
  - box main 0 0 0.2  0.06 1.7 1 0.4
  - rod glass 0 -0.37 2.1  = 0.37 =  0.3 ?
