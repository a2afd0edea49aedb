"""The recurrent generative arc-hybrid parser (Buys 2017, chapter 4), with lookahead."""
