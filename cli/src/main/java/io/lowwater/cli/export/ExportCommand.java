package io.lowwater.cli.export;

import io.lowwater.cli.support.Subcommand;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lowwater export}. */
@Command(
        name = "export",
        description = "Prints a relation as CSV, in key order, with times in UTC.",
        footer = "  lowwater export sensor_windows > windows.csv")
public final class ExportCommand extends Subcommand {
    @Parameters(paramLabel = "RELATION", description = "One of: ${COMPLETION-CANDIDATES}.")
    private Relation relation;

    @Override
    public Integer call() {
        CsvExport.print(options.load().postgres(), relation, out());
        return 0;
    }
}
