"""Windows, videos and figures."""
