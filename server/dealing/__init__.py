"""Who gets which card: seeded draws, the dealer, and leases."""
