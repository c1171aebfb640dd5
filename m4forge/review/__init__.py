"""The queue of items, and what reviewers decide about them."""
