"""Wrong options for open questions: by rule, or from a model."""
