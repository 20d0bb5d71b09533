"""What the syntax alone shows about tables. Where the flow analysis may guess, this must be sure."""
