web: python -m bots.cli web --host ${FOOTNOTE_HOST:-0.0.0.0}
worker: python -m bots.cli worker
slack: python -m bots.cli slack --optional
telegram: python -m bots.cli telegram --optional
