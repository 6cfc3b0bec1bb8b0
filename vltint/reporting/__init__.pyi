from .formats import csv, latex, markdown
from .table import Cell, Column, Row, Table

__all__ = ["Cell", "Column", "Row", "Table", "csv", "latex", "markdown"]
