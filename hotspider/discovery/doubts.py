"""The reasons for which a list that was found may not be the one that was meant."""

from enum import StrEnum


class Doubt(StrEnum):
    """Each value is a sentence for the user."""

    RIVAL = "Another list on the page looks almost as likely."
    FAINT = "These rows do not look much like a page's main list."
    TITLE = "Another text in these rows could be the title."
    PARTIAL = "The page has more rows like these, which were left out."
    COLUMN = "An example of a column was not found in these rows."
