"""Dense captioning: a system finds the events, and describes them."""
