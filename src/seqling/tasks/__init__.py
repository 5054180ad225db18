"""Examples -> batches, default settings and dev checks, one class for each job."""
