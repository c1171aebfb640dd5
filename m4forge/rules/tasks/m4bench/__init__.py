"""M4Bench's five comparisons of two images."""
