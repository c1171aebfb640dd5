"""The tasks by family, each family with its helpers and presets."""
