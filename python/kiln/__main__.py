"""`python -m kiln` is the `kiln` command."""

import sys

from kiln._command import main

sys.exit(main())
