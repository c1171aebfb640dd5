"""The solvers, by what they are allowed to see."""
