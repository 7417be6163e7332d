"""`python -m fewer` is the `fewer` command."""

from fewer.cli import main

raise SystemExit(main())
