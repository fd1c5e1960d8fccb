"""Groups entries into stories, and stories into threads."""
