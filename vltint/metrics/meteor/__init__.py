"""METEOR 1.5 (Denkowski and Lavie 2014) for English, with the counts of its jar under `-norm`, and without Java."""
