"""The look of `kernelgate serve --help`."""

import re
from argparse import Action, RawDescriptionHelpFormatter

# By the last word of a flag.
_VALUES = {
    **dict.fromkeys(("listen", "address"), "HOST:PORT"),
    **dict.fromkeys(("cert", "key", "ca"), "FILE"),
    **dict.fromkeys(("workers", "streams"), "N"),
    **dict.fromkeys(("store", "database"), "URL"),
}


class PlainHelp(RawDescriptionHelpFormatter):
    """Says what a flag takes in place of its Python type, and leaves out defaults that are empty."""

    def add_usage(self, usage: str | None, *rest: object, **named: object) -> None:
        super().add_usage("%(prog)s [OPTIONS] [SERVICE]", (), ())

    def add_argument(self, action: Action) -> None:
        if action.option_strings and action.nargs != 0 and "{" not in str(action.metavar):
            word = action.option_strings[0].rpartition("-")[2]
            action.metavar = _VALUES.get(word, word.upper())
        action.help = re.sub(r" \(default: (null|False|)\)$", "", action.help or "")
        super().add_argument(action)
