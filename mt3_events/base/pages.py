"""Fills in the HTML pages that the package writes."""

from typing import Any

import jinja2


def fill(package: str, template: str, **values: Any) -> str:
    """Returns a template of a package's `templates` folder. Every value stays plain text."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**values)
