"""The workspace on disk: its folders, its database and its images."""
