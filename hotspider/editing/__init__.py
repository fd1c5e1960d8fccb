"""Changing config files on behalf of someone who has a browser, and no right to the machine."""
