"""The engine that needs no language model: it quotes, clusters and fills templates."""
