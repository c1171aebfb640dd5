"""Runs pretrained models. PyTorch is imported only when one must run."""
