"""The stages of a build, wired together in plain Python."""
