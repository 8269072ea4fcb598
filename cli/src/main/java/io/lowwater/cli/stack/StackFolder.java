package io.lowwater.cli.stack;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.Folders;
import io.lowwater.cli.support.Ports;
import io.lowwater.cli.term.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.Yaml;

/** The folder of a local stack, held by one program at a time. */
final class StackFolder implements AutoCloseable {
    private static final List<String> OWN_NAMES = List.of("kafka", "postgres", "flink", "env", "lowwater.yaml");

    private final Path path;
    private final FileChannel lock;

    StackFolder(Path folder) throws IOException {
        path = folder.toAbsolutePath().normalize();
        Path lockFile = path.resolve("lowwater.lock");
        if (path.toString().contains(",")) {
            throw new LowwaterException("Kafka cannot keep its data under " + path + ", which has a comma; move it");
        }
        for (String name : OWN_NAMES) {
            if (!Files.exists(lockFile) && Files.exists(path.resolve(name))) {
                throw new LowwaterException(path.resolve(name) + " is no local stack's; give --dir another folder");
            }
        }
        try {
            Files.createDirectories(path);
            lock = FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        } catch (FileSystemException e) {
            throw new LowwaterException("cannot write in " + path + "; give --dir a folder of your own", e);
        }
        if (lock.tryLock() == null) {
            lock.close();
            throw new LowwaterException("a stack is running in " + path + "; stop it, or give --dir another folder");
        }
    }

    Path resolve(String name) {
        return path.resolve(name);
    }

    /** Writes the files through which other commands and tools find the stack. */
    void describe(Map<String, String> settings, LocalPostgres postgres, String flinkUrl) throws IOException {
        Path config = resolve("lowwater.yaml");
        DumperOptions style = new DumperOptions();
        style.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
        Folders.writePrivate(
                config,
                "# `lowwater up` writes this at each start. Edit the file that you give it with --config, and start it again.\n"
                        + new Yaml(style).dump(new TreeMap<>(settings)));
        Map<String, String> variables = new LinkedHashMap<>();
        variables.put("LOWWATER_CONFIG", config.toString());
        variables.put("KAFKA_BOOTSTRAP_SERVERS", settings.getOrDefault("kafka.bootstrap-servers", ""));
        variables.put("FLINK_REST_URL", flinkUrl);
        variables.put("PGHOST", Ports.LOOPBACK);
        variables.put("PGPORT", Integer.toString(postgres.port()));
        variables.put("PGDATABASE", LocalPostgres.NAME);
        variables.put("PGUSER", LocalPostgres.NAME);
        variables.put("PGPASSWORD", postgres.password());
        variables.put("PGOPTIONS", "--search_path=" + settings.getOrDefault("postgres.schema", "public"));
        Folders.writePrivate(
                resolve("env"),
                variables.entrySet().stream()
                        .map(variable ->
                                "export " + variable.getKey() + "=" + Text.shellWord(variable.getValue()) + "\n")
                        .collect(Collectors.joining()));
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
