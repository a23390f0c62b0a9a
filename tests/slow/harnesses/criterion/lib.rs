// cargo bench runs this too, with the harness of Rust itself.
