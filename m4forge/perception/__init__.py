"""Labels images with pretrained models. Only `networks` imports PyTorch, when a model must run."""
