package io.lowwater.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.testing.Cli;
import io.lowwater.config.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Test;

class ManualTest {
    /** With {@code -Dmanual.write} this first writes the table. */
    @Test
    void theSettingsPageListsTheCodesKeys() throws IOException {
        Path page = Cli.ROOT.resolve("docs/settings.md");
        String table = Settings.all().stream()
                .map(setting -> "| `%s` | %s | %s |\n"
                        .formatted(
                                setting.key(),
                                setting.fallback().isEmpty() ? "" : "`" + setting.fallback() + "`",
                                setting.description()))
                .collect(Collectors.joining("", "| Key | Default | Meaning |\n|---|---|---|\n", ""));
        if (System.getProperty("manual.write") != null) {
            Files.writeString(page, Files.readString(page).replaceFirst("(?s)\\| Key .*", "") + table);
        }
        assertThat(Files.readString(page))
                .as("run this test with -Dmanual.write")
                .endsWith(table);
    }

    @Test
    void everyCommandIsInTheManualAndTheCompletionAndHasAnExample() throws IOException {
        String page = Files.readString(Cli.ROOT.resolve("docs/commands.md"));
        String completion = Cli.run("completion").ok().out();
        assertThat(Main.commandLine().getSubcommands().keySet()).isNotEmpty().allSatisfy(command -> {
            assertThat(page).contains("| `" + command + "` |");
            assertThat(completion).contains("_lowwater_" + command.replace("-", ""));
            assertThat(Cli.run(command, "--help").ok().out()).containsPattern("(?s)Examples:.*lowwater " + command);
        });
    }

    @Test
    void theVersionNamesTheFlinkThatItIsFor() {
        String flink = EnvironmentInformation.getVersion().replaceFirst("\\.\\d+$", "");
        assertThat(Cli.run("--version").ok().out()).matches("Lowwater \\d+\\.\\d+\\.\\d+ for Flink " + flink + "\n");
    }
}
