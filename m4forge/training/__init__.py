"""Trains LoRA adapters on a release through TRL, and compares them."""
