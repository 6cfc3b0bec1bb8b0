"""From videos, or other projects' files, to stored features."""
