"""What the readers of cameras and depth share."""
