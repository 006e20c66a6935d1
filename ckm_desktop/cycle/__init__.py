"""Algorithm 1 of CKM: read a window's papers into the knowledge, then propose hypotheses."""
