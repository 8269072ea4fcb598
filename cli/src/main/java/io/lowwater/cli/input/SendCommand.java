package io.lowwater.cli.input;

import io.lowwater.cli.kafka.Sender;
import io.lowwater.cli.support.Subcommand;
import io.lowwater.config.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lowwater send}. */
@Command(
        name = "send",
        description = "Sends CSV or JSON to its topic, keyed by sensor or order.",
        footer = {
            "  lowwater send readings freezer.csv --column temperature=probe_2",
            "  lowwater send orders orders.jsonl --dry-run"
        })
public final class SendCommand extends Subcommand {
    @Parameters(
            index = "0",
            paramLabel = "KIND",
            description = "readings or a source of them, orders, lines, payments, a declared stream or a dimension.")
    private String kindName;

    @Parameters(index = "1", arity = "0..1", paramLabel = "FILE", description = "Default: standard input.")
    private @Nullable Path file;

    @Option(names = "--socket", paramLabel = "HOST:PORT", description = "Reads from a listener such as `nc -lk`.")
    private @Nullable String socket;

    @Option(names = "--dry-run", description = "Prints the records, and sends nothing.")
    private boolean dryRun;

    @Mixin
    private InputOptions input;

    @Override
    public Integer call() throws IOException {
        require(file == null || socket == null, "give a file or --socket, not both");
        Settings settings = options.load();
        Kind kind = Kind.named(kindName, settings);
        input.check(List.of(kind), settings);
        Source source = socket != null ? Source.socket(socket) : Source.file(file);
        String account;
        try (Sender sender = dryRun ? null : new Sender(settings.kafka(), List.of(kind.topic(settings)));
                InputFile records = new InputFile(source, kind, settings, input, err())) {
            account = new Transfer(sender == null ? this::print : sender, settings.dwd(), !dryRun, err()).of(records);
        }
        note(account + (dryRun ? "; nothing sent" : "; sent"));
        return 0;
    }
}
