package io.lowwater.core;

/** A sentence that tells the user what a step of the set-up has done or found. */
public record Notice(Level level, String text) {
    /** How much a notice matters. */
    public enum Level {
        /** The step has done what it does in any new pipeline. */
        ROUTINE,
        /** The step has changed stored results, or how they are read. */
        CHANGE,
        /** The user has something to mend. */
        WARNING
    }

    public static Notice routine(String text) {
        return new Notice(Level.ROUTINE, text);
    }

    public static Notice change(String text) {
        return new Notice(Level.CHANGE, text);
    }

    public static Notice warning(String text) {
        return new Notice(Level.WARNING, text);
    }

    /** The line that is printed. */
    public String line() {
        return level == Level.WARNING ? "Warning: " + text : text;
    }
}
