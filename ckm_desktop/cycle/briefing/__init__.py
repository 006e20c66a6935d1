"""A topic's briefing: written by a model or drawn from the authors' sentences, and shown."""
