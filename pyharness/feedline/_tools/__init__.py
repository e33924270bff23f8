"""The commands: a package for each, `common` below them and `cli` on top."""
