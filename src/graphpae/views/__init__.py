"""What the default recipes see beside the encoder, and how they blend it all into one vector."""
