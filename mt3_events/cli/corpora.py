"""List the layouts that build reads, and where to get each corpus."""

import argparse

from mt3_events.cli import arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("--cite", action="store_true", help="add each licence and citation")
    arguments.add_imports(parser)


def run(args: argparse.Namespace) -> None:
    """Prints a line for each layout."""
    from mt3_events.corpora import layouts

    arguments.import_modules(args.imports)
    described = layouts.descriptions()
    width = max(map(len, described))
    for name, description in described.items():
        if isinstance(description, str):
            text = description
        else:
            text = f"{description.contents}: {description.address}"
            if args.cite:
                text += f" | Licence: {description.licence} | Cite: {description.citation}"
        print(f"{name:<{width}}  {text}")
