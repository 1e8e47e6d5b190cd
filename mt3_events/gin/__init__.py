"""Links to the files in gin/, so that `include 'mt3_events/gin/...'` finds them when installed."""
