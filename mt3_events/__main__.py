import sys

from mt3_events.cli.main import main

sys.exit(main())
