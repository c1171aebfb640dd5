"""The browser reviewer: a loopback server over one Desk per person, and its page."""
