"""A line of a text file or a sheet, split into cells."""

from dataclasses import dataclass


def normalize_heading(cell: str) -> str:
    """Return a header's cell in the form in which it can be recognised where files were joined."""
    return cell.strip().lstrip("\ufeff").strip('"').casefold()


@dataclass(frozen=True)
class Line:
    """A row that is not empty: the `number` of the line on which it starts, and trimmed `cells`."""

    number: int
    cells: list[str]

    @property
    def filled_width(self) -> int:
        """The number of cells up to the last filled one."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1]), 0)

    @property
    def heading(self) -> tuple[str, ...]:
        """The cells in the form in which two headers are compared."""
        return tuple(map(normalize_heading, self.cells[: self.filled_width]))

    def get_cell(self, position: int) -> str:
        """Return the cell at that position, which is empty past the line's end."""
        return self.cells[position] if position < len(self.cells) else ""
