"""Work for the user's own language model, which is off until HOTSPIDER_LLM_URL is set."""
