"""`voirdire run` and `voirdire estimate`: every experiment on one or more models."""
