package io.lowwater.cli.term;

/** Which streams lead to a terminal. Java 17 cannot tell them apart, so the launcher passes what it sees. */
public final class Terminal {
    private Terminal() {}

    public static boolean isStandardOutput() {
        return sees("lowwater.terminal.out");
    }

    public static boolean isStandardError() {
        return sees("lowwater.terminal.err");
    }

    /** Whether a line on standard error can be erased and drawn again. */
    static boolean canRedraw() {
        return isStandardError() && !"dumb".equals(System.getenv("TERM"));
    }

    @SuppressWarnings("SystemConsoleNull") // Only a fallback, for a start without the launcher.
    private static boolean sees(String property) {
        return Boolean.parseBoolean(System.getProperty(property, String.valueOf(System.console() != null)));
    }
}
