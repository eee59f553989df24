from research_core.errors import FootnoteError


class StoreDown(FootnoteError):
    """The database cannot be used for now. Every loop waits and tries again."""


class DiskFull(StoreDown):
    """Nothing more can be stored until space is freed."""


class NoSuchJob(FootnoteError):
    pass


class LeaseLost(Exception):
    """The work was stopped, deleted or given to another process, so this one's writes are refused."""
