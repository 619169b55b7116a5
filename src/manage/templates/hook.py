#!/usr/bin/env python3
"""A Claude Code hook for @EVENT@.

Exit status 0 carries on; 2 @EFFECT@; any other is an error that is ignored.
"""

import json
import sys

# The payload arrives once, as JSON on stdin.
payload = json.load(sys.stdin)
@stop 
@stop # Without this, a hook that sends the agent back would do so again and again.
@stop if payload.get("stop_hook_active"):
@stop     sys.exit(0)

value = payload@KEYS@

if "replace-me" in value:
    print("Say here what is wrong, and what to do instead.", file=sys.stderr)
@two     sys.exit(2)
