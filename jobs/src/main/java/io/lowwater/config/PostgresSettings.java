package io.lowwater.config;

import java.io.Serializable;
import java.net.URL;
import java.time.Duration;
import java.util.List;

/**
 * How to reach PostgreSQL.
 *
 * @param user empty to leave it to the URL
 */
public record PostgresSettings(Secret url, String user, Secret password, String schema, Duration timeout)
        implements Serializable {

    private static final Setting<String> URL = Setting.matching(
            "postgres.url",
            "jdbc:postgresql://localhost:5432/lowwater",
            "The JDBC URL, with any driver options such as `sslmode`.",
            "jdbc:postgresql:[^@?]+(\\?.*)?",
            "jdbc:postgresql://HOST:PORT/DATABASE");
    private static final Setting<String> USER = Setting.text("postgres.user", "", "The role to connect as.");
    private static final Setting<String> PASSWORD = Setting.text("postgres.password", "", "Its password.");
    private static final Setting<String> PASSWORD_FILE = Setting.text(
            "postgres.password-file",
            "",
            "A file with the password, read where the job is submitted, unless `postgres.password` is set.");
    private static final Setting<String> SCHEMA = Setting.matching(
            "postgres.schema",
            "public",
            "The schema of this pipeline's relations. Each pipeline takes its own.",
            "[a-z_][a-z0-9_]{0,62}",
            "lower-case letters, digits and '_'");
    private static final Setting<Duration> TIMEOUT = Setting.duration(
            "postgres.timeout",
            "1min",
            "A job drops a connection that is silent for this long, and writes again.",
            1000);
    static final List<Setting<?>> ALL = List.of(URL, USER, PASSWORD, PASSWORD_FILE, SCHEMA, TIMEOUT);

    static PostgresSettings of(SettingValues values) {
        return new PostgresSettings(
                new Secret(values.get(URL)),
                values.find(USER).orElse(""),
                values.password(PASSWORD, PASSWORD_FILE),
                values.get(SCHEMA),
                values.get(TIMEOUT));
    }

    /** The URL without its options, which may hold a password. */
    public String address() {
        return url.reveal().replaceFirst("\\?.*", "");
    }
}
