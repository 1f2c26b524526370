"""Tables for notebooks: HTML in which every cell stays text, and pandas frames."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from scfgkit.plumbing.errors import ScfgError
from scfgkit.plumbing.text import printable

ROWS_SHOWN = 40
_BAR_PIXELS = 160


def _text(value: object) -> str:
    import html

    text = html.escape(printable(f"{value:.4g}" if isinstance(value, float) else str(value)))
    # Notebooks would read a pair of dollar signs as mathematics, unless they are in separate elements.
    return text.replace("$", "<span>$</span>")


def html_table(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], caption: str = "", bars: int | None = None
) -> str:
    """The first rows. `bars` is the position of a column to draw as bars too."""
    shown = list(islice(rows, ROWS_SHOWN + 1))
    lengths = [row[bars] if bars is not None and math.isfinite(row[bars]) else 0 for row in shown]
    scale = _BAR_PIXELS / (max(lengths, default=0) or 1)
    lines = [f"<tr>{''.join(f'<th>{_text(name)}</th>' for name in columns)}</tr>"] if columns else []
    for row, length in zip(shown[:ROWS_SHOWN], lengths, strict=False):
        bar = f'<td><div style="height:0.8em;background:#3b6ea5;width:{length * scale:.0f}px"></div></td>'
        lines.append(f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in row)}{bar * (bars is not None)}</tr>")
    if len(shown) > ROWS_SHOWN:
        lines.append("<tr><td>…</td></tr>")
    heading = f"<p>{_text(caption)}</p>" if caption else ""
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}<table>{"".join(lines)}</table></div>'


def data_frame(data: Any, **options: Any) -> Any:
    try:
        import pandas
    except ImportError:
        raise ScfgError("`to_frame` needs pandas; install it, or scfgkit's extra `notebook`") from None
    return pandas.DataFrame(data, **options)
