"""Unanswerable twins, and the answerable items that show "None of these" beside them."""
