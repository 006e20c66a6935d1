"""Language models: one interface, and one module with a descriptor for each provider."""
