"""Tree growth, one stage a module."""
