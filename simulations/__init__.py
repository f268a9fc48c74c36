"""Made-up data whose truth is known, for the tests and the benches alike."""
