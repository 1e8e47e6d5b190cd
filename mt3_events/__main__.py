"""Makes `python -m mt3_events` the same as `mt3-events`."""

import sys

from mt3_events.cli.main import main

sys.exit(main())
