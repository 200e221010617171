"""Reading and writing table files. Nothing slow is imported here, so that sending one record does not load polars."""

import re

FORMULA = re.compile(r"^[\s\x00-\x1f]*[=+\-@＝＋－＠]|^[\t\r]")  # the start of a text that a spreadsheet would run
