"""Text and tables for the page."""
import html


def printable(text: object) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def escape(text: object) -> str:
    """Everything that a trace or its name can hold goes through this."""
    return html.escape(printable(text))


def duration(ns: int) -> str:
    for unit, size in (("s", 10**9), ("ms", 10**6), ("us", 10**3)):
        if ns >= size:
            return f"{ns / size:.4g}{unit}"
    return f"{ns}ns"


def table(headings: list[str], numbers: set[int], rows: list[tuple[bool, list[object]]]) -> str:
    """`numbers` are the columns that align right. Each row says first whether it is bad."""
    def line(tag: str, is_bad: bool, cells: list[object]) -> str:
        return ("<tr class=bad>" if is_bad else "<tr>") + "".join(
            f"<{tag}{' class=number' * (i in numbers)}>{escape(cell)}</{tag}>" for i, cell in enumerate(cells)
        ) + "</tr>\n"
    return f"<table>\n{line('th', False, [*headings])}{''.join(line('td', *row) for row in rows)}</table>"
