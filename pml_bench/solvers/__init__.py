"""Arrays in, arrays out: the optimisers behind the methods, and all compiled code."""
