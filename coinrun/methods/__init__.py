"""Published methods, a file each. They use only public names, so each is also an example to copy."""
