"""Reading graph banks and writing graphs."""
