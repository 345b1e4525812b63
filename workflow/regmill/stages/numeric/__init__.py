"""The parts of stages that need the numeric libraries. Only workers import these."""
