"""What a study will cost, from short trials on this machine."""
