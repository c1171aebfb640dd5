"""What several readers do with masks, changes, sequences and names."""
