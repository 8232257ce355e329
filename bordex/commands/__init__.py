"""One module for each command. They import their heavy parts late, so that `--help` is quick."""
