"""Sphinx's settings for the manual. The pages are plain Markdown, so what only the site needs is added here."""

import inspect
import re
from itertools import groupby

project = html_title = "scfgkit"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx_click"]
source_suffix = {".md": "markdown", ".myst": "markdown", ".rst": "restructuredtext"}
exclude_patterns = ["_build"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
smartquotes = False  # they would make a dash of the start of --length
myst_heading_anchors = 4

default_role = "literal"
autodoc_default_options = {
    "members": True,
    "inherited-members": "object, dict, tuple, BaseException, Generator",
    "exclude-members": "send, throw",
}
autodoc_member_order = "bysource"
autodoc_mock_imports = ["torch", "transformers", "huggingface_hub", "tokenizers"]
autodoc_preserve_defaults = True
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"


def add_navigation(app, name, source):
    """The sidebar is the front page: its headings, and the first link of each item. A page that it lacks fails."""
    source[0] = source[0].replace("](../README.md", "](overview.myst")
    if name == "index":
        for heading, section in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", source[0], re.MULTILINE):
            pages = re.findall(r"^- \[(.*?)\]\(([\w-]+)\.\w+\)", section, re.MULTILINE)
            entries = "".join(f"{title} <{page}>\n" for title, page in pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{entries}```\n"


def list_public_names(app, name, source):
    """Both packages import their names on first use, and list them in `dir`."""

    def entries(found):
        package = __import__(found[1])
        kinds = {name: "class" if inspect.isclass(getattr(package, name)) else "function" for name in dir(package)}
        order = sorted(kinds, key=lambda name: (kinds[name] == "class", name.lower()))
        return "".join(f".. auto{kinds[name]}:: {found[1]}.{name}\n" for name in order)

    source[0] = re.sub(r"^\.\. public names of (\w+)$", entries, source[0], flags=re.MULTILINE)


def list_parameters(app, what, name, thing, options, lines):
    """A docstring may give its parameters a line each, as `seed, device: ...`."""
    if inspect.isfunction(thing):
        names = "|".join(inspect.signature(thing).parameters)
        lines[:] = [re.sub(rf"^((?:{names})(?:, \w+)*): ", r"-   ``\1``: ", line) for line in lines]


def drop_field_numbers(app, what, name, thing, options, lines):
    """Python documents each field of a named tuple by its number."""
    lines[:] = [line for line in lines if not line.startswith("Alias for field number")]


def show_examples_as_code(app, context, lines):
    """Click keeps the lines of a command's examples as they are, and sphinx-click marks each with a bar."""
    shown = []
    for is_kept, group in groupby(lines, lambda line: line.startswith("| ")):
        if is_kept:
            title, *examples = (line[2:] for line in group)
            shown += [title, "", ".. code-block:: text", "", *(f"  {line}" for line in examples)]
        else:
            shown += group
    lines[:] = shown


def keep_stars(app, context, lines):
    """A star in an option's help is text, not emphasis."""
    lines[:] = [line.replace("*", r"\*") for line in lines]


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("source-read", list_public_names)
    app.connect("autodoc-process-docstring", list_parameters)
    app.connect("autodoc-process-docstring", drop_field_numbers)
    app.connect("sphinx-click-process-description", show_examples_as_code)
    app.connect("sphinx-click-process-options", keep_stars)
    app.connect("sphinx-click-process-arguments", lambda app, context, lines: lines.clear())  # the usage has them
