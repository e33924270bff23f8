"""One loader under measurement, as a program.

A peer's interpreter imports this folder as the top-level package `contender`, without feedline.
So imports within it are relative, and none leads outside it.
"""
