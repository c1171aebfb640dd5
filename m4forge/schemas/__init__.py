"""The models that every stage shares, and their JSON Schemas."""
