"""The Model Context Protocol, by which AI assistants read what is stored. It changes nothing."""
