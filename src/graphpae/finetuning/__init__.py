"""Learning to predict labels: a fine-tuned network, a probe on frozen vectors and trees, averaged."""
