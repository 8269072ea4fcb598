package io.lowwater.cli.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.Build;
import io.lowwater.cli.connectors.Tools;
import io.lowwater.cli.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The release package, unpacked away from the checkout. */
@Tag("ci")
class PackageIT {
    @TempDir
    private static Path folder;

    @BeforeAll
    static void unpack() {
        String archive = "cli/target/lowwater-" + Build.version() + ".tar.gz";
        Cli.exec(Map.of(), "tar", "-xzf", archive, "-C", folder.toString(), "--strip-components=1")
                .ok();
    }

    @Test
    void itRunsTheDemoFromAnywhere() {
        Cli.exec(Map.of(), "sh", "-c", "cd / && \"$0\"/bin/lowwater demo", folder.toString())
                .verifiedRows();
    }

    @Test
    void itsScriptFindsItsJar() {
        Map<String, String> otherFlink = Map.of(
                "FLINK_HOME",
                        Tools.install(FlinkHome.VERSION.equals("2.2") ? "flink-1.20" : "flink-2.2")
                                .toString(),
                "FLINK_LOG_DIR", folder.toString());
        assertThat(Cli.exec(otherFlink, folder + "/deploy/jobs", "submit", "--state", folder.toString())
                        .exits(1)
                        .err())
                .contains("the jar is for Flink " + FlinkHome.VERSION);
    }

    @Test
    void itHoldsEveryFileThatItsManualOrItsComposeFileNames() throws IOException {
        List<Path> pages = new ArrayList<>(List.of(folder.resolve("README.md"), folder.resolve("docker-compose.yml")));
        try (Stream<Path> docs = Files.list(folder.resolve("docs"))) {
            docs.filter(page -> page.toString().endsWith(".md")).forEach(pages::add);
        }
        Pattern path = Pattern.compile(
                "(?<![\\w/.-])(?:\\./)?((?:bin|deploy|docs|examples|sql)/[\\w./-]*\\w|jobs/lowwater-jobs\\.jar)");
        List<String> named = new ArrayList<>();
        for (Path page : pages) {
            path.matcher(Files.readString(page)).results().forEach(found -> named.add(found.group(1)));
        }
        assertThat(named)
                .contains("jobs/lowwater-jobs.jar", "deploy/compose/Dockerfile")
                .allSatisfy(file -> assertThat(folder.resolve(file)).exists());
    }
}
