"""The probes, by what they are allowed to see."""
