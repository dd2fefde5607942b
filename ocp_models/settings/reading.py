"""What an upload may state about its file."""

from typing import Literal

from pydantic import Field

from ocp_models.settings import Settings

DatasetKind = Literal["lexicon", "features", "classes", "ratings", "tableaux", "prior", "ranking"]

Format = Literal[
    "otsoft", "maxent.ot", "mgt", "hgr", "praat", "plain", "arabic", "buckwalter", "rows", "columns"
]


class ReadOptions(Settings):
    """Each option is found from the file unless it is stated. A refusal names the one that would help."""

    encoding: str | None = Field(
        None, min_length=1, max_length=40, description="The text encoding, such as utf-8 or mac-roman."
    )
    format: Format | None = Field(
        None,
        description="The layout. Tableaux: otsoft, maxent.ot, mgt, hgr or praat. A prior: otsoft or "
        "maxent.ot (the third column is σ), or mgt (the MaxEnt Grammar Tool's variance). A lexicon or "
        "ratings: plain, arabic or buckwalter. Features: rows or columns, whichever hold the segments.",
    )
    sheet: str | None = Field(
        None,
        min_length=1,
        max_length=100,
        description="A workbook's sheet, by name or by number from 1. By default, the first with content.",
    )
    delimiter: Literal["tab", "comma", "semicolon", "none"] | None = Field(
        None, description="What separates the cells of a text file."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark, for a file whose numbers leave it open, as 1,234 does."
    )
