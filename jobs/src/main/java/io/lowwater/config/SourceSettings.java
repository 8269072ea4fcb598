package io.lowwater.config;

import java.io.Serializable;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The database that the change data comes from. Lowwater only ever reads it.
 *
 * @param given its URL as it was set; null if none is
 * @param repairs whether the audit mends what differs
 * @param heartbeatTopic null to go by Debezium's usual name
 */
public record SourceSettings(
        @Nullable SourceUrl given,
        String user,
        Secret password,
        Duration auditInterval,
        boolean repairs,
        Duration grace,
        @Nullable String heartbeatTopic)
        implements Serializable {
    private static final Setting<SourceUrl> URL = new Setting<>(
            "source.url",
            "",
            "The JDBC URL of the PostgreSQL or MySQL database that the change data comes from. With it, the reconciler audits the stored rows.",
            SourceUrl::parse);
    private static final Setting<String> USER =
            Setting.text("source.user", "", "The user to read it as, unless the URL names one.");
    private static final Setting<String> PASSWORD =
            Setting.text("source.password", "", "Its password, unless the URL has one.");
    private static final Setting<String> PASSWORD_FILE = Setting.text(
            "source.password-file",
            "",
            "A file with the password, read where the job is submitted, unless `source.password` is set.");
    private static final Setting<Duration> INTERVAL = Setting.duration(
            "source.audit-interval", "1h", "The audit compares every row with the source within this time.", 1000);
    private static final Setting<Boolean> REPAIR = Setting.flag(
            "source.repair",
            false,
            "`true` lets the audit mend what differs. Otherwise it only makes `status` unhealthy.");
    private static final Setting<Duration> GRACE = Setting.duration(
            "source.grace",
            "30s",
            "How long a change in the source may take to reach Kafka while the connector sends nothing.",
            0);
    private static final Setting<String> HEARTBEAT_TOPIC = Setting.topic(
            "source.heartbeat-topic",
            "",
            "The topic of the connector's heartbeats. Default: `__debezium-heartbeat.PREFIX`, for the prefix of the streams' topics.");

    static final List<Setting<?>> ALL =
            List.of(URL, USER, PASSWORD, PASSWORD_FILE, INTERVAL, REPAIR, GRACE, HEARTBEAT_TOPIC);

    static SourceSettings of(SettingValues values) {
        return new SourceSettings(
                values.find(URL).orElse(null),
                values.find(USER).orElse(""),
                values.password(PASSWORD, PASSWORD_FILE),
                values.get(INTERVAL),
                values.get(REPAIR),
                values.get(GRACE),
                values.find(HEARTBEAT_TOPIC).orElse(null));
    }

    /** The URL with its login. It is empty if no source is set, and so nothing is audited. */
    public Optional<SourceUrl> url() {
        return Optional.ofNullable(given).map(this::withLogin);
    }

    /** Gives the URL the settings' user and password, where it has none of its own. */
    public SourceUrl withLogin(SourceUrl url) {
        return url.with("user", url.option("user").orElse(user))
                .with("password", url.option("password").orElse(password.reveal()));
    }
}
