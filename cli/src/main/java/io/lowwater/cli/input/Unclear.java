package io.lowwater.cli.input;

/** Why a file, or one row of it, cannot be read with certainty. The message names what would settle it. */
final class Unclear extends RuntimeException {
    Unclear(String message) {
        super(message, null, false, false);
    }

    String why() {
        return String.valueOf(getMessage());
    }
}
