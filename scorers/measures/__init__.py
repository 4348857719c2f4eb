"""From records to the numbers that are reported, one module an experiment."""
