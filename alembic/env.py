"""Runs migrations on the connection that `rubrika.storage.migrate.upgrade` hands over."""

from alembic import context

from rubrika.storage.migrate import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
