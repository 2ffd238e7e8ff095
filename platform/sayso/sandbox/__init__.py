"""Python scripts, run in worker processes that cannot reach files, the network or Sayso."""
