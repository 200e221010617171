"""Reading recordings and cameras, and writing video. It all happens in the client."""
