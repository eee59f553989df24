"""The built-in playbooks, as Markdown files."""
