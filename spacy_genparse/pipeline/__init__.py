"""Everything that knows spaCy: components, extensions, readers and architectures."""
