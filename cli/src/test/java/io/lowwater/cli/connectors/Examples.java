package io.lowwater.cli.connectors;

import io.lowwater.cli.testing.Cli;
import io.lowwater.config.SettingsOptions;
import java.io.IOException;
import java.io.Reader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Reads the files in examples/shop, so that the tests run what the manual tells a user to run. An absolute path may stand for a name. */
final class Examples {
    private static final Path FOLDER = Cli.ROOT.resolve("examples/shop");

    private Examples() {}

    static List<String> statements(String name) throws IOException {
        String script = Files.readString(FOLDER.resolve(name)).replaceAll("(?m)^--.*", "");
        return List.of(script.strip().split(";"));
    }

    /** The settings of a YAML file, each as {@code KEY=VALUE}. */
    static Stream<String> settings(String name) {
        return CommandLine.populateCommand(new SettingsOptions(), "--config=" + FOLDER.resolve(name))
                .given(Map.of())
                .entrySet()
                .stream()
                .map(Object::toString);
    }

    /** Copies a properties file into the folder with some values replaced, and returns the copy. */
    static Path copy(String name, Path folder, Map<String, String> replacements) throws IOException {
        Properties properties = new Properties();
        Path copy = Files.createDirectories(folder).resolve(Path.of(name).getFileName());
        try (Reader in = Files.newBufferedReader(FOLDER.resolve(name));
                Writer out = Files.newBufferedWriter(copy)) {
            properties.load(in);
            properties.putAll(replacements);
            properties.store(out, null);
        }
        return copy;
    }
}
