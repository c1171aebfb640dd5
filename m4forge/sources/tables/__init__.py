"""The one table reader, and what turns its rows into samples."""
