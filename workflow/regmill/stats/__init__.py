"""The statistics: arrays and frames in, records out."""
