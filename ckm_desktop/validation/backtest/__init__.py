"""Running the cycle on the past and grading it, as the CKM paper's experiment does."""
