"""Reading and writing derivations and their dependencies, a module a format."""
