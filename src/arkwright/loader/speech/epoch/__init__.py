"""From samples to an epoch's batches: labels, filters, order and padding."""
