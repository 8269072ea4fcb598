package io.lowwater.cli.connectors;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.testing.Cli;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Installs and starts the programs that are no part of the build. */
public final class Tools {
    private Tools() {}

    /** Installs the tool unless it is there already, and returns its folder. */
    public static Path install(String tool) {
        return Path.of(Cli.exec(Map.of(), ".ci/install", tool).ok().out().strip());
    }

    /** Starts Java on the tool's classes, with options that favour a quick start. The log goes into the folder. */
    static ChildProcess java(String tool, Path folder, String... arguments) {
        Path home = install(tool);
        List<String> command = new ArrayList<>(List.of(
                ChildProcess.java(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                home + "/classes:" + home + "/lib/*"));
        command.addAll(List.of(arguments));
        return new ChildProcess(tool, folder, "TERM", command, Map.of());
    }
}
