"""`feedline models`. The command imports only those modules that need no PyTorch, until it runs."""
