"""CKM Desktop: a research notebook that reads new papers and proposes testable hypotheses."""
