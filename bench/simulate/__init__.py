"""scripts/simulate: runs the programs of bench/manycore, and reports on them."""
