package io.lowwater.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.cli.manual.SettingsTables;
import io.lowwater.cli.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Test;

class ManualTest {
    /** With {@code -Dmanual.write} this first writes the tables. */
    @Test
    void theSettingsPageListsTheCodesKeys() throws IOException {
        Path page = Cli.ROOT.resolve("docs/settings.md");
        String tables = SettingsTables.markdown();
        if (System.getProperty("manual.write") != null) {
            Files.writeString(page, Files.readString(page).replaceFirst("(?s)## .*", "") + tables);
        }

        assertThat(Files.readString(page))
                .as("run this test with -Dmanual.write")
                .endsWith(tables);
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
    void everyLinkWithinTheManualLeadsToAFileAndAHeading() throws IOException {
        List<Path> pages = new ArrayList<>(List.of(Cli.ROOT.resolve("README.md"), Cli.ROOT.resolve("CHANGELOG.md")));
        try (Stream<Path> docs = Files.list(Cli.ROOT.resolve("docs"))) {
            docs.filter(file -> file.toString().endsWith(".md")).forEach(pages::add);
        }
        List<String> broken = new ArrayList<>();
        for (Path page : pages) {
            Matcher link =
                    Pattern.compile("]\\((?!http)([^)#]*)(?:#([^)]+))?\\)").matcher(Files.readString(page));
            while (link.find()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                if (!Files.exists(target)
                        || (link.group(2) != null && !anchors(target).contains(link.group(2)))) {
                    broken.add(page.getFileName() + " " + link.group());
                }
            }
        }
        assertThat(broken).isEmpty();
    }

    @Test
    void theVersionNamesTheFlinkThatItIsFor() {
        String flink = EnvironmentInformation.getVersion().replaceFirst("\\.\\d+$", "");
        assertThat(Cli.run("--version").ok().out()).matches("Lowwater \\d+\\.\\d+\\.\\d+ for Flink " + flink + "\n");
    }

    private static List<String> anchors(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.matches("#+ .*"))
                .map(line -> line.replaceFirst("#+ ", "")
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^a-z0-9 -]", "")
                        .replace(' ', '-'))
                .toList();
    }
}
