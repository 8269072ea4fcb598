package io.lowwater.cli.export;

import io.lowwater.cli.support.Subcommand;
import io.lowwater.config.Settings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lowwater export}. */
@Command(
        name = "export",
        description = "Prints a relation as CSV, in key order, with times in UTC.",
        footer = {
            "  lowwater export sensor_windows > windows.csv",
            "  lowwater export sensor_rollups --from 2026-01-01 --to 2026-02-01"
        })
public final class ExportCommand extends Subcommand {
    @Parameters(
            paramLabel = "RELATION",
            description =
                    "Such as sensor_windows, sensor_alerts, dwd_order_detail, dwd_NAME_wide, ods_NAME, dim_NAME or dead_letters.")
    private String relation;

    @Option(names = "--from", paramLabel = "TIME", description = "The first time to print.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "The time to stop before.")
    private @Nullable String to;

    @Override
    public Integer call() {
        Settings settings = options.load();
        CsvExport.print(settings.postgres(), Relation.named(relation, settings), range(from, to, settings), out());
        return 0;
    }
}
