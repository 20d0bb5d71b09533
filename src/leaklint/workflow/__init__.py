"""What the flow analysis found out about a program: rows, lessons and events."""
