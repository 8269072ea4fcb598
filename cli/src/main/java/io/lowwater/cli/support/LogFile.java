package io.lowwater.cli.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.config.Configurator;

/** Where the log goes. log4j2.properties reads the property that is set here; the terminal gets none of it. */
public final class LogFile {
    private static final String PROPERTY = "lowwater.log";
    private static final String VARIABLE = "LOWWATER_LOG";

    private LogFile() {}

    /** Chooses {@code $LOWWATER_LOG}, else the user's state folder, else the temporary folder. */
    public static void useDefault() {
        String named = System.getenv().getOrDefault(VARIABLE, "");
        System.setProperty(PROPERTY, named.isEmpty() ? defaultPath().toString() : named);
    }

    /** Continues the log in another file, unless the user has named one. */
    public static void moveTo(Path file) {
        if (System.getenv().getOrDefault(VARIABLE, "").isEmpty()) {
            System.setProperty(PROPERTY, file.toString());
            Configurator.reconfigure();
        }
    }

    public static Path path() {
        return Path.of(System.getProperty(PROPERTY, "lowwater.log"));
    }

    public static void record(Throwable failure) {
        LogManager.getLogger("io.lowwater.cli.Main").error("The command failed", failure);
    }

    private static Path defaultPath() {
        String state = System.getenv().getOrDefault("XDG_STATE_HOME", "");
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        Path folder = (state.isEmpty() ? Path.of(home, ".local", "state") : Path.of(state)).resolve("lowwater");
        return canWriteIn(folder)
                ? folder.resolve("lowwater.log")
                : Path.of(System.getProperty("java.io.tmpdir"), "lowwater-" + System.getProperty("user.name") + ".log");
    }

    private static boolean canWriteIn(Path folder) {
        try {
            return folder.isAbsolute() && Files.isWritable(Files.createDirectories(folder));
        } catch (IOException e) {
            return false;
        }
    }
}
