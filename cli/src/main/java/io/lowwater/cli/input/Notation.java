package io.lowwater.cli.input;

/** How one file writes its values. */
record Notation(NumberNotation numbers, TimeNotation times, IdNotation ids) {}
