package io.lowwater.cli.testing;

/** The {@code @Order} of the classes with a test that takes minutes. They start first, so that no core is idle at the end of a run. */
public final class Slow {
    public static final int FIRST = 1;

    private Slow() {}
}
