from .formats import csv, markdown
from .table import Cell, Column, Row, Table
from .tex.writer import latex

__all__ = ["Cell", "Column", "Row", "Table", "csv", "latex", "markdown"]
