"""The seqio vocabularies, plain and with learnt merges."""
