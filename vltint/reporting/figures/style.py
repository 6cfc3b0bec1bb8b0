"""What all figures share: their type, their colours and their files."""

import io
from contextlib import AbstractContextManager

from matplotlib import rc_context
from matplotlib.figure import Figure

POINTS = 8
KEPT, DROPPED, REPEATED, FAINT = "#007a33", "#d55e00", "#8a2be2", "#555555"
# Okabe and Ito's colours, which stay apart under colour blindness. The dashes do so in grey.
LINES = list(
    zip(
        ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"),
        ("-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 2))),
        strict=True,
    )
)


def printing() -> AbstractContextManager[None]:
    """Figures are both built and saved within this."""
    return rc_context(
        {
            "font.family": ["STIXGeneral", "DejaVu Sans"],  # both come with Matplotlib, and the first is like Times
            "font.size": POINTS,
            "axes.titlesize": POINTS,
            "figure.labelsize": POINTS,
            "text.parse_math": False,  # a user's $ stays text
            "pdf.fonttype": 42,  # publishers refuse the default, Type 3
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.6,
            "lines.linewidth": 1.1,
            "legend.frameon": False,
        }
    )


def saved(figure: Figure, suffix: str) -> bytes:
    """Without a date, so that the same figure is the same file."""
    file = io.BytesIO()
    figure.savefig(file, format=suffix, dpi=200, metadata={"CreationDate" if suffix == "pdf" else "Software": None})
    return file.getvalue()
