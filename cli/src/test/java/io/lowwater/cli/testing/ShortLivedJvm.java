package io.lowwater.cli.testing;

import java.util.List;

/** Options for the many JVMs that the tests start, which end before the optimizing compiler or a parallel collector pays off. */
public final class ShortLivedJvm {
    public static final List<String> OPTIONS = List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:ReservedCodeCacheSize=128m",
            "-XX:+UseSerialGC",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote");

    /** The options as a shell takes them. */
    public static final String WORDS = String.join(" ", OPTIONS);

    private ShortLivedJvm() {}
}
