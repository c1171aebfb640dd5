"""The browser reviewer: a loopback server over one ReviewSession per person, and its page."""
