"""Neural building blocks that know nothing of spaCy or of any one kind of parse."""
