package io.lowwater.cli.connectors;

import io.lowwater.cli.stack.ChildProcess;
import io.lowwater.cli.testing.Cli;
import io.lowwater.cli.testing.ShortLivedJvm;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Installs and starts the programs that are no part of the build. */
public final class Tools {
    private Tools() {}

    /** Installs the tool unless it is there already, and returns its folder. */
    public static Path install(String tool) {
        return Path.of(Cli.exec(Map.of(), ".ci/install", tool).ok().out().strip());
    }

    /** Starts Java on the tools' classes, with options that favour a quick start. The first tool names the log in the folder. */
    static ChildProcess java(List<String> tools, Path folder, String... arguments) {
        String classPath = tools.stream()
                .map(Tools::install)
                .map(home -> home + "/classes:" + home + "/lib/*")
                .collect(Collectors.joining(":"));
        List<String> command = new ArrayList<>(List.of(ChildProcess.java(), "-Xms64m", "-Xmx512m", "-cp", classPath));
        command.addAll(ShortLivedJvm.OPTIONS);
        command.addAll(List.of(arguments));
        return new ChildProcess(
                tools.get(0), folder, "TERM", command, Map.of("LOWWATER_SOURCE_PASSWORD", ShopDatabase.PASSWORD));
    }
}
