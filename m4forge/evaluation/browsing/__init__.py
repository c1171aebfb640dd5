"""Shows every item of a release, with its key and what models replied."""
