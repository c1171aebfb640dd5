"""Questions, captions, statements and labels that a source gives in words."""
