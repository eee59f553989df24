"""Alembic's entry point. `jobs.schema` calls it inside a transaction, holding the migration lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="footnote_version")
context.run_migrations()
