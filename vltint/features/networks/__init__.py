"""Pretrained networks from several libraries, behind one interface."""
