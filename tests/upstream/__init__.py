"""Other projects' test suites, run natively and under steady. See docs/compatibility.md."""
