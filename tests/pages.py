"""A conference's two-column page, to paste tables and figures into."""

import shutil
import subprocess

import pytest

STYLES = {
    "Computer Modern": "",
    # As AAAI's: Times, nothing under 9 pt, and citations by author and year.
    "Times": r"""\usepackage{times}\renewcommand{\footnotesize}{\fontsize{9}{10}\selectfont}
        \renewcommand{\cite}[1]{(Yamazaki et~al.\ 2023)}""",
}


def compile_latex(source, folder):
    """Returns pdflatex's log."""
    needs = ["kpsewhich", "booktabs.sty", "ptmr8r.tfm"]
    if not shutil.which("pdflatex") or subprocess.run(needs, capture_output=True).returncode:
        pytest.skip("pdflatex, booktabs or the font Times is not installed")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", source]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stdout
    return done.stdout


def overfull_boxes(floats, folder):
    """Those of a page with 3.25-inch columns, in each style."""
    found = []
    for name, style in STYLES.items():
        lines = [
            r"\documentclass[twocolumn]{article}\usepackage{booktabs}",
            r"\usepackage[textwidth=6.875in,columnsep=0.375in,textheight=9in]{geometry}",
            style,
            r"\begin{document}",
            *(each + r"\clearpage" * (number % 6 == 5) for number, each in enumerate(floats)),
            r"\end{document}",
        ]
        (page := folder / f"{name.split()[0]}.tex").write_text("\n".join(lines))
        log = compile_latex(page, folder).splitlines()
        found += [f"{name}: {line}" for line in log if line.startswith("Overfull")]
    return found
