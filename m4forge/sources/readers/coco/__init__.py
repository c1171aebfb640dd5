"""COCO JSON and its relatives."""
