"""Results for people: tables, findings, figures, the page and the terminal's ending."""
