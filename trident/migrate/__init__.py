"""Adopts what other memory systems hold: a workspace, lossless-claw and memory-lancedb."""
