"""Language models behind one interface, with saved answers and a budget."""
