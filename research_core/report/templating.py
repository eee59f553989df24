"""The templates of the HTML and XML formats. Everything put into them is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_templates = Environment(
    loader=PackageLoader("research_core.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def fill(template: str, /, **values: object) -> str:
    return _templates.get_template(template).render(values)
