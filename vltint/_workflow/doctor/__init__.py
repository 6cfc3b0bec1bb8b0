"""The checks of `vltint doctor`. Each takes a Trial, and says what held or raises."""
