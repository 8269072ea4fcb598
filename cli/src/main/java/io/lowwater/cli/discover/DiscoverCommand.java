package io.lowwater.cli.discover;

import io.lowwater.LowwaterException;
import io.lowwater.cli.support.SourceFlags;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.cli.term.Text;
import io.lowwater.config.Settings;
import io.lowwater.config.SourceUrl;
import io.lowwater.dwd.source.SourceDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lowwater discover}. */
@Command(
        name = "discover",
        description =
                "Writes the settings, and a file for Debezium, from the catalog of a PostgreSQL or MySQL database.",
        footer = "  lowwater discover --source 'jdbc:postgresql://db/shop?user=cdc' --streams orders,lines --dir shop")
public final class DiscoverCommand extends Subcommand {
    @Option(
            names = "--source",
            paramLabel = "JDBC_URL",
            description =
                    "The database, which is only read (default: source.url). Its password may be in $LOWWATER_SOURCE_PASSWORD.")
    private String source = "";

    @Option(
            names = "--source-password-file",
            paramLabel = "FILE",
            description = "A file whose first line is the source's password.")
    private @Nullable Path passwordFile;

    @Option(
            names = "--streams",
            paramLabel = "TABLE",
            split = ",",
            required = true,
            description = "The tables to join. Those that their foreign keys lead to become dimensions.")
    private List<String> streams = new ArrayList<>();

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            required = true,
            description = "The folder for lowwater.yaml and debezium.properties.")
    private Path folder = Path.of("");

    @Override
    public Integer call() {
        Path settingsFile = folder.resolve("lowwater.yaml");
        Path connectorFile = folder.resolve("debezium.properties");
        for (Path file : List.of(settingsFile, connectorFile)) {
            require(
                    !Files.exists(file),
                    file + " exists already, and may hold your edits; remove it, or name another --dir");
        }
        Map<String, String> given = options.given(System.getenv());
        // The settings of a pipeline do not exist yet, so only those for reaching the servers count.
        given.keySet().removeIf(key -> !key.startsWith("source.") && !key.startsWith("kafka."));
        given.put("orders.format", "debezium");
        Settings settings = Settings.of(given);
        SourceUrl url = SourceFlags.url(settings.source(), source, passwordFile);
        require(
                !url.database().isEmpty() && url.option("user").isPresent(),
                "the source's URL must name a database and a user, as in "
                        + (url.isPostgres() ? "jdbc:postgresql" : "jdbc:mysql") + "://HOST/DATABASE?user=NAME");
        Layer layer;
        Capture capture;
        try (SourceDatabase database =
                new SourceDatabase(url, settings.postgres().timeout())) {
            layer = new LayerPlanner(new SourceCatalog(database)).plan(streams);
            capture = database.read(connection -> url.isPostgres()
                    ? PostgresCapture.of(connection, url, layer)
                    : MysqlCapture.of(connection, url, layer, settings.kafka().bootstrapServers()));
        }
        try {
            Files.createDirectories(folder);
            Files.writeString(settingsFile, SettingsText.of(url, layer), StandardOpenOption.CREATE_NEW);
            Files.writeString(connectorFile, ConnectorText.of(url, layer, capture), StandardOpenOption.CREATE_NEW);
        } catch (IOException e) {
            throw new LowwaterException(
                    "cannot write into " + folder + "; name a folder that you may write to with --dir", e);
        }
        say("Wrote " + settingsFile + " and " + connectorFile + ".");
        list("Streams", layer.streams().stream().map(table -> table.name));
        list("Joins", layer.joins().stream().map(Layer.Join::name));
        list("Dimensions", layer.dimensions().stream().map(table -> table.name));
        list("Dropped, for you to review", layer.tables().stream().flatMap(table -> table.dropped.keySet().stream()
                .map(column -> table.name + "." + column)));
        layer.tables().forEach(table -> table.notes.forEach(note -> say(table.name + ": " + note)));
        say(
                capture.needs().isEmpty()
                        ? "The source is ready for the connector."
                        : "The source needs this before the connector starts:");
        capture.needs().forEach(need -> say("- " + need));
        return 0;
    }

    private void list(String heading, Stream<String> names) {
        String all = names.collect(Collectors.joining(", "));
        say(heading + ": " + (all.isEmpty() ? "none" : all));
    }

    private void say(String line) {
        out().println(Text.oneLine(line));
    }
}
