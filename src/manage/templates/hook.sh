#!/bin/sh
# A Claude Code hook for @EVENT@.
# Exit status 0 carries on; 2 @EFFECT@; any other is an error that is ignored.

# The payload arrives once, as JSON on stdin.
payload=$(cat)
field() { printf '%s' "$payload" | @READER@; }
@stop 
@stop # Without this, a hook that sends the agent back would do so again and again.
@stop [ "$(field stop_hook_active)" = true ] && exit 0

value=$(field @FIELD@)

case "$value" in
*replace-me*)
	echo "Say here what is wrong, and what to do instead." >&2
@two 	exit 2
	;;
esac
exit 0
