"""The speed record (./dev bench) and the long check that counts repeat (./dev repeat)."""
